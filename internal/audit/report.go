package audit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Input is what was audited.
type Input string

// The kinds of input.
const (
	Preview Input = "preview"
	Export  Input = "export"
)

// Status is how grave a finding is.
type Status string

// Only a failure changes the exit code.
const (
	Note Status = "note"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Report is an audit's result. Its JSON form is promised to users.
type Report struct {
	Input Input `json:"input"`
	// Providers are those of an export that are for EKS, or may be.
	Providers []Provider `json:"providers"`
	Findings  []Finding  `json:"findings"`
}

// Provider is a Kubernetes provider in a stack.
type Provider struct {
	URN       urn `json:"urn"`
	Workloads int `json:"workloads"`
}

// Finding is one thing that endangers workloads, or is worth knowing about them.
type Finding struct {
	ID       string `json:"id"`
	Status   Status `json:"status"`
	Provider urn    `json:"provider,omitempty"`
	Detail   string `json:"detail"`
	// Fields are the inputs, options and keys of the cluster entry that cause a replacement.
	Fields    []string `json:"fields,omitempty"`
	Workloads []urn    `json:"workloads,omitempty"`
	// Fix is the steps to take, in order.
	Fix []string `json:"fix,omitempty"`
}

func finding(status Status, id, detail string, fix ...string) Finding {
	return Finding{ID: id, Status: status, Detail: detail, Fix: fix}
}

// newReport puts things in an order of their own, as the engine's changes from run to run.
func newReport(input Input, providers []Provider, findings []Finding) Report {
	for _, f := range findings {
		slices.Sort(f.Workloads)
	}
	slices.SortFunc(providers, func(a, b Provider) int { return cmp.Compare(a.URN, b.URN) })
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), slices.Compare(a.Workloads, b.Workloads))
	})
	return Report{Input: input, Providers: append([]Provider{}, providers...), Findings: append([]Finding{}, findings...)}
}

// Failed reports whether any finding is a failure.
func (r Report) Failed() bool { return r.count(Fail) > 0 }

func (r Report) count(status Status) (n int) {
	for _, f := range r.Findings {
		if f.Status == status {
			n++
		}
	}
	return n
}

// WriteText writes the report for a person to read.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	for _, p := range r.Providers {
		fmt.Fprintf(&text, "%s: %s\n", describe(p.URN), plural(p.Workloads, "workload"))
	}
	for _, f := range r.Findings {
		if text.Len() > 0 {
			text.WriteString("\n")
		}
		f.write(&text)
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	_, err := io.WriteString(w, text.String()+r.verdict()+"\n")
	return err
}

func (r Report) verdict() string {
	switch {
	case r.Input == Preview && r.Failed():
		return "Do not run this update."
	case r.Input == Preview:
		return "No change of provider replaces a workload on its own cluster."
	case len(r.Providers) == 0 && len(r.Findings) == 0:
		return "The stack has no Kubernetes provider for EKS."
	}
	return plural(r.count(Fail), "failure") + ", " + plural(r.count(Warn), "warning") + "."
}

func (f Finding) write(text *strings.Builder) {
	const indent, mostListed = "      ", 50
	fmt.Fprintf(text, "%s  ", f.Status)
	if f.Provider != "" {
		text.WriteString(describe(f.Provider) + ": ")
	}
	text.WriteString(f.Detail + "\n")
	for _, workload := range f.Workloads[:min(len(f.Workloads), mostListed)] {
		text.WriteString(indent + "- " + describe(workload) + "\n")
	}
	if more := len(f.Workloads) - mostListed; more > 0 {
		fmt.Fprintf(text, indent+"- and %d more, which --json lists\n", more)
	}
	if len(f.Fields) > 0 {
		text.WriteString(indent + "cause: " + strings.Join(f.Fields, ", ") + "\n")
	}
	for i, step := range f.Fix {
		label := "fix:"
		if len(f.Fix) > 1 {
			label = strconv.Itoa(i+1) + "."
		}
		text.WriteString(indent + label + " " + step + "\n")
	}
}

// describe gives a resource's type and name, with no character that could rewrite a terminal's screen.
func describe(u urn) string {
	kind, name := u.split()
	if kind == providerType {
		kind = "provider"
	}
	return strings.Trim(strconv.Quote(kind), `"`) + " " + strconv.Quote(name)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
