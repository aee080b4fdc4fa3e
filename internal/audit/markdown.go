package audit

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// WriteMarkdown writes the report for a pull request's comment or a job's summary.
func (r Report) WriteMarkdown(w io.Writer) error {
	// All that came from the input goes in code spans. A backslash would not do: GitHub still makes a link of an escaped
	// address, issue number or @name.
	s := style{name: code, text: code}
	var m markdown
	closing := r.closing(s)
	m.paragraph("## eksauth audit: " + closing[len(closing)-1])
	for _, line := range closing[:len(closing)-1] {
		m.paragraph(line)
	}
	m.list("-", r.providerLines(s))
	for _, f := range slices.Concat(r.Findings, r.Notes) {
		m.paragraph("### " + f.label() + ": " + code(f.ID) + f.subject(" on ", s))
		detail := f.detail.in(s)
		m.paragraph(strings.ToUpper(detail[:1]) + detail[1:] + ".")
		m.list("-", f.objectLines(s))
		if len(f.Fields) > 0 {
			m.paragraph("Cause: " + strings.Join(shortened(f.Fields, code), ", "))
		}
		if f.fixIsQuoted {
			f.Fix = shortened(f.Fix, code)
		}
		m.list("1.", f.Fix)
		if flag := r.allowFlag(f); flag != "" {
			m.paragraph("To approve: " + code(flag))
		}
	}
	if len(r.Messages) > 0 {
		m.paragraph("### eksauth said in the preview")
		m.list("-", shortened(r.Messages, s.message))
	}
	if len(r.PlanBreaks) > 0 {
		m.paragraph("### " + planHeading)
		m.list("-", shortened(r.PlanBreaks, s.planBreak))
	}
	_, err := io.WriteString(w, strings.Join(m.paragraphs, "\n\n")+"\n")
	return err
}

type markdown struct{ paragraphs []string }

func (m *markdown) paragraph(text string) { m.paragraphs = append(m.paragraphs, text) }

// list writes a list whose marker is "-" or "1.".
func (m *markdown) list(marker string, items []string) {
	lines := make([]string, len(items))
	for i, item := range items {
		if marker != "-" {
			marker = fmt.Sprintf("%d.", i+1)
		}
		lines[i] = marker + " " + item
	}
	if len(lines) > 0 {
		m.paragraph(strings.Join(lines, "\n"))
	}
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
