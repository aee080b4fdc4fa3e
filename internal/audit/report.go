package audit

import (
	"cmp"
	"slices"
)

// Input is what was audited.
type Input string

// The kinds of input.
const (
	Preview Input = "preview"
	Export  Input = "export"
)

// Report is an audit's result. Its JSON form is promised to users.
type Report struct {
	Input Input `json:"input"`
	// Providers are those of an export that are for EKS, or may be.
	Providers []Provider `json:"providers"`
	Findings  []Finding  `json:"findings"`

	// Only a preview has these.
	Summary    *Summary    `json:"summary,omitempty"`
	Notes      []Finding   `json:"notes,omitempty"`
	Messages   []Message   `json:"messages,omitempty"`
	PlanBreaks []PlanBreak `json:"planBreaks,omitempty"`

	// Unexamined says what the input leaves out, although it bears on the verdict.
	Unexamined []string `json:"unexamined,omitempty"`
	// UnusedApprovals are the values of --allow that match no finding.
	UnusedApprovals []string `json:"unusedAllows,omitempty"`
}

// Provider is a Kubernetes provider in a stack.
type Provider struct {
	URN           urn  `json:"urn"`
	Workloads     int  `json:"workloads"`
	HasIdentifier bool `json:"hasClusterIdentifier"`
}

// Summary says what was examined, and counts its Kubernetes objects by what the update does to them.
type Summary struct {
	Project  string `json:"project"`
	Stack    string `json:"stack"`
	Kept     int    `json:"kept"`
	Created  int    `json:"created"`
	Replaced int    `json:"replaced"`
	Removed  int    `json:"removed"`
	Hidden   int    `json:"hidden"`
	// Complete is unset if the preview leaves out unchanged resources, so that Kept is too low.
	Complete bool `json:"complete"`
}

func (s *Summary) count(op string, v verdict) {
	switch {
	case v.isHidden:
		s.Hidden++
	case v.ID == "" || op != "delete" && op != "replace" && (v.successor == nil || v.contents != nil):
		s.Kept++
	case op == "delete" && (v.successor == nil || v.ID == stillDeclared || v.ID == cannotTell):
		s.Removed++
	default:
		s.Replaced++
	}
}

// sort puts things in an order of their own, as the engine's changes from run to run. What fails comes first, and then
// what holds data.
func (r *Report) sort() {
	r.Providers, r.Findings = append([]Provider{}, r.Providers...), append([]Finding{}, r.Findings...)
	for i := range r.Findings {
		f := &r.Findings[i]
		slices.SortFunc(f.Objects, func(a, b Object) int {
			return cmp.Or(trueFirst(a.HoldsData, b.HoldsData), cmp.Compare(a.URN, b.URN), cmp.Compare(a.Name, b.Name))
		})
		for _, o := range f.Objects {
			f.Workloads = append(f.Workloads, o.URN)
		}
	}
	slices.SortFunc(r.Providers, func(a, b Provider) int { return cmp.Compare(a.URN, b.URN) })
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		byProvider := cmp.Or(cmp.Compare(a.Provider, b.Provider), slices.Compare(a.Workloads, b.Workloads))
		if r.Input == Export {
			return byProvider
		}
		return cmp.Or(trueFirst(a.Status == Fail, b.Status == Fail), trueFirst(a.holdsData(), b.holdsData()), byProvider, cmp.Compare(a.Detail, b.Detail))
	})
	slices.SortFunc(r.Messages, func(a, b Message) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.URN, b.URN), cmp.Compare(a.Text, b.Text))
	})
	r.Messages = slices.Compact(r.Messages)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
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
