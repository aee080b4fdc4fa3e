package audit

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// The phrases here serve both the text and the Markdown. In them a name is always in double quotes, and a command in
// backticks, which is how markdown.go finds them.

// mostListed bounds each list in a report for people.
const mostListed = 50

// WriteText writes the report for a person to read.
func (r Report) WriteText(w io.Writer) error {
	const indent = "      "
	var paragraphs []string
	add := func(heading string, lines ...string) {
		paragraphs = append(paragraphs, strings.Join(append([]string{heading}, lines...), "\n"+indent))
	}
	if len(r.Providers) > 0 {
		add(strings.Join(r.providerLines(), "\n"))
	}
	for _, f := range r.Findings {
		lines := []string{f.Detail}
		for _, object := range f.objectLines() {
			lines = append(lines, "- "+object)
		}
		if len(f.Fields) > 0 {
			lines = append(lines, "cause: "+ascii.Printable(strings.Join(shortened(f.Fields, plainText), ", ")))
		}
		for i, step := range f.Fix {
			label := "fix:"
			if len(f.Fix) > 1 {
				label = strconv.Itoa(i+1) + "."
			}
			lines = append(lines, label+" "+step)
		}
		if flag := r.allowFlag(f); flag != "" {
			lines = append(lines, "to approve: "+flag)
		}
		add(f.label()+"  "+f.ID+f.subject("  "), lines...)
	}
	if len(r.Messages) > 0 {
		add("eksauth said in the preview:", shortened(r.Messages, Message.line)...)
	}
	if len(r.PlanBreaks) > 0 {
		add(planHeading, shortened(r.PlanBreaks, PlanBreak.line)...)
	}
	add(strings.Join(r.closing(), "\n"))
	_, err := io.WriteString(w, strings.Join(paragraphs, "\n\n")+"\n")
	return err
}

const planHeading = "`pulumi up --plan` will refuse this update, because of:"

func (f Finding) label() string {
	if f.Allowed {
		return "allowed"
	}
	return string(f.Status)
}

// subject returns the finding's provider after a separator, or "" if it has none.
func (f Finding) subject(separator string) string {
	if f.Provider == "" {
		return ""
	}
	return separator + describe(f.Provider)
}

// allowFlag returns the flag to paste. An export's warnings go without it, since they ask for no decision.
func (r Report) allowFlag(f Finding) string {
	if f.Allow == "" || r.Input == Export && f.Status != Fail {
		return ""
	}
	return strings.TrimPrefix(shell.Command("eksauth").Flag("--allow", f.Allow).String(), "eksauth ")
}

func (f Finding) objectLines() []string {
	return shortened(f.Objects, func(o Object) string {
		line := describe(o.URN)
		var notes []string
		if o.Name != "" {
			notes = append(notes, "object "+strconv.Quote(strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")))
		}
		if o.HoldsData {
			notes = append(notes, "holds data")
		}
		if o.Successor != "" {
			notes = append(notes, "new resource "+strconv.Quote(o.Successor.name()))
		}
		if len(notes) > 0 {
			line += " (" + strings.Join(notes, ", ") + ")"
		}
		return line
	})
}

func (r Report) providerLines() (lines []string) {
	for _, p := range r.Providers {
		lines = append(lines, describe(p.URN)+": "+plural(p.Workloads, "workload"))
	}
	return lines
}

func (m Message) line() string {
	return m.Severity + " for " + describe(m.URN) + ": " + ascii.Printable(m.Text)
}

func (b PlanBreak) line() string { return describe(b.URN) + ": " + b.Cause }

// closing returns what was examined, if this is a preview, and then the verdict.
func (r Report) closing() (lines []string) {
	if r.Input == Export {
		if len(r.Providers) == 0 && len(r.Findings) == 0 {
			return []string{"The stack has no Kubernetes provider for EKS."}
		}
		return []string{plural(r.count(Fail), "failure") + ", " + plural(r.count(Warn), "warning") + "."}
	}
	if s := r.Summary; s.Stack != "" {
		line := fmt.Sprintf("Stack %q of project %q: %s kept, %d created, %d replaced, %d removed", s.Stack, s.Project, plural(s.Kept, "object"), s.Created, s.Replaced, s.Removed)
		if s.Hidden > 0 {
			line += fmt.Sprintf(", %d hidden", s.Hidden)
		}
		lines = append(lines, line+".")
		if !s.Complete {
			lines = append(lines, "Unchanged objects were not examined: add "+showSames+" to the preview.")
		}
	}
	switch {
	case r.Failed():
		return append(lines, "Do not run this update.")
	case len(r.Findings) > 0:
		return append(lines, "No finding blocks this update.")
	}
	return append(lines, "This update deletes no Kubernetes object.")
}

// shortened returns a line for each of the first items, and one for all the rest.
func shortened[T any](items []T, line func(T) string) (lines []string) {
	for _, item := range items[:min(len(items), mostListed)] {
		lines = append(lines, line(item))
	}
	if more := len(items) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which --json lists", more))
	}
	return lines
}

func plainText(text string) string { return text }

// describe gives a resource's type and name.
func describe(u urn) string {
	kind := u.kind()
	if kind == providerType {
		kind = "provider"
	}
	return ascii.Printable(kind) + " " + strconv.Quote(u.name())
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
