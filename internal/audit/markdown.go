package audit

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// WriteMarkdown writes the report for a pull request's comment or a job's summary.
func (r Report) WriteMarkdown(w io.Writer) error {
	m := markdown{
		token:    regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]+`|\\(|[^\\s]+"),
		harmless: regexp.MustCompile(`^[A-Za-z0-9'-]*[),.;:]*$`),
	}
	closing := r.closing()
	m.paragraph("## eksauth audit: " + closing[len(closing)-1])
	for _, line := range closing[:len(closing)-1] {
		m.paragraph(m.prose(line))
	}
	m.list("-", r.providerLines())
	for _, f := range r.Findings {
		m.paragraph("### " + f.label() + ": " + code(f.ID) + m.prose(f.subject(" on ")))
		m.paragraph(m.prose(strings.ToUpper(f.Detail[:1]) + f.Detail[1:] + "."))
		m.list("-", f.objectLines())
		if len(f.Fields) > 0 {
			m.paragraph("Cause: " + strings.Join(shortened(f.Fields, code), ", "))
		}
		m.list("1.", f.Fix)
		if flag := r.allowFlag(f); flag != "" {
			m.paragraph("To approve: " + code(flag))
		}
	}
	if len(r.Messages) > 0 {
		m.paragraph("### eksauth said in the preview")
		m.list("-", shortened(r.Messages, Message.line))
	}
	if len(r.PlanBreaks) > 0 {
		m.paragraph("### " + planHeading)
		m.list("-", shortened(r.PlanBreaks, PlanBreak.line))
	}
	_, err := io.WriteString(w, strings.Join(m.paragraphs, "\n\n")+"\n")
	return err
}

type markdown struct {
	paragraphs []string
	// token matches a quoted name, a command in backticks or a word, and harmless a word that Markdown leaves alone.
	token, harmless *regexp.Regexp
}

func (m *markdown) paragraph(text string) { m.paragraphs = append(m.paragraphs, text) }

// list writes a list whose marker is "-" or "1.".
func (m *markdown) list(marker string, items []string) {
	lines := make([]string, len(items))
	for i, item := range items {
		if marker != "-" {
			marker = fmt.Sprintf("%d.", i+1)
		}
		lines[i] = marker + " " + m.prose(item)
	}
	if len(lines) > 0 {
		m.paragraph(strings.Join(lines, "\n"))
	}
}

// prose puts all but plain words in code spans. A backslash would not do: GitHub still makes a link of an escaped
// address, issue number or @name.
func (m *markdown) prose(text string) string {
	var out strings.Builder
	end, afterCode := 0, false
	for _, at := range m.token.FindAllStringIndex(text, -1) {
		out.WriteString(text[end:at[0]])
		token, touches := text[at[0]:at[1]], at[0] == end && afterCode
		end, afterCode = at[1], token != "(" && !m.harmless.MatchString(token)
		switch {
		case !afterCode:
			out.WriteString(token)
			continue
		case touches: // The fences of two spans must not run together.
			out.WriteString(" ")
		}
		if first := token[:1]; len(token) > 2 && (first == `"` || first == "`") && strings.HasSuffix(token, first) {
			out.WriteString(code(token[1 : len(token)-1]))
		} else {
			word := strings.TrimRight(token, "),.;:")
			out.WriteString(code(word) + token[len(word):])
		}
	}
	return out.String()
}

// code returns a code span, with a fence longer than any run of backticks in the text.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if text == "" || fence != "`" {
		text = " " + text + " "
	}
	return fence + ascii.Printable(text) + fence
}
