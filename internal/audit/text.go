package audit

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// The lines here serve both the text and the Markdown.

// mostListed bounds each list in a report for people.
const mostListed = 50

// WriteText writes the report for a person to read.
func (r Report) WriteText(w io.Writer) error {
	const indent = "      "
	s := plainStyle()
	var paragraphs []string
	add := func(heading string, lines ...string) {
		paragraphs = append(paragraphs, strings.Join(append([]string{heading}, lines...), "\n"+indent))
	}
	if len(r.Providers) > 0 {
		add(strings.Join(r.providerLines(s), "\n"))
	}
	for _, f := range slices.Concat(r.Findings, r.Notes) {
		lines := []string{f.Detail}
		for _, object := range f.objectLines(s) {
			lines = append(lines, "- "+object)
		}
		if len(f.Fields) > 0 {
			lines = append(lines, "cause: "+strings.Join(shortened(f.Fields, s.text), ", "))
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
		add(f.label()+"  "+f.ID+f.subject("  ", s), lines...)
	}
	if len(r.Messages) > 0 {
		add("eksauth said in the preview:", shortened(r.Messages, s.message)...)
	}
	if len(r.PlanBreaks) > 0 {
		add(planHeading, shortened(r.PlanBreaks, s.planBreak)...)
	}
	add(strings.Join(r.closing(s), "\n"))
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
func (f Finding) subject(separator string, s style) string {
	if f.Provider == "" {
		return ""
	}
	return separator + f.Provider.in(s)
}

// allowFlag returns the flag to paste. An export's warnings go without it, since they ask for no decision.
func (r Report) allowFlag(f Finding) string {
	if f.Allow == "" || r.Input == Export && f.Status != Fail {
		return ""
	}
	return strings.TrimPrefix(shell.Command("eksauth").Flag("--allow", f.Allow).String(), "eksauth ")
}

func (f Finding) objectLines(s style) []string {
	return shortened(f.Objects, func(o Object) string {
		line := o.URN.in(s)
		var notes []string
		if o.Name != "" {
			notes = append(notes, "object "+s.name(strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")))
		}
		if o.HoldsData {
			notes = append(notes, "holds data")
		}
		if len(o.Contents) > 0 {
			notes = append(notes, "has "+strings.Join(shortened(o.Contents, s.name), " and "))
		}
		if o.Successor != "" {
			notes = append(notes, "new resource "+s.name(o.Successor.name()))
		}
		if len(notes) > 0 {
			line += " (" + strings.Join(notes, ", ") + ")"
		}
		return line
	})
}

func (r Report) providerLines(s style) (lines []string) {
	for _, p := range r.Providers {
		identifier := "has no clusterIdentifier"
		if p.HasIdentifier {
			identifier = "has a clusterIdentifier"
		}
		lines = append(lines, p.URN.in(s)+": "+plural(p.Workloads, "workload")+", "+identifier)
	}
	return lines
}

func (s style) message(m Message) string {
	return m.Severity + " for " + m.URN.in(s) + ": " + s.text(m.Text)
}

func (s style) planBreak(b PlanBreak) string { return b.URN.in(s) + ": " + b.Cause }

// closing returns what was examined, if this is a preview, and then the verdict.
func (r Report) closing(s style) (lines []string) {
	if r.Input == Export {
		if len(r.Providers) == 0 && len(r.Findings) == 0 {
			return append(r.Unexamined, "The stack has no Kubernetes provider for EKS.")
		}
		return append(r.Unexamined, plural(r.count(Fail), "failure")+", "+plural(r.count(Warn), "warning")+".")
	}
	if n := r.Summary; n.Stack != "" {
		line := fmt.Sprintf("Stack %s of project %s: %s kept, %d created, %d replaced, %d removed",
			s.name(n.Stack), s.name(n.Project), plural(n.Kept, "object"), n.Created, n.Replaced, n.Removed)
		if n.Hidden > 0 {
			line += fmt.Sprintf(", %d hidden", n.Hidden)
		}
		lines = append(lines, line+".")
		if !n.Complete {
			lines = append(lines, "Unchanged objects were not examined: add "+showSames+" to the preview.")
		}
	}
	lines = append(lines, r.Unexamined...)
	switch {
	case r.Failed():
		return append(lines, "Do not run this update.")
	case len(r.Findings) > 0 || len(r.Unexamined) > 0:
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

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
