package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Policy decides which findings fail.
type Policy struct {
	// Strict makes every finding fail that is not approved.
	Strict    bool
	Approvals []Approval
}

// Approval is one --allow: a finding's ID, and the name or URN of a resource or provider if it is not for all of them.
type Approval struct{ id, name string }

// ParseApproval parses FINDING or FINDING:NAME.
func ParseApproval(text string) (Approval, error) {
	id, name, hasName := strings.Cut(text, ":")
	switch {
	case id == previewFailed:
		return Approval{}, problem.New("preview-failed cannot be allowed, since a failed preview does not show what an update would delete",
			"run `pulumi preview` to see the error, and mend that")
	case !slices.Contains(FindingIDs(), id):
		return Approval{}, problem.New(fmt.Sprintf("--allow names %q, which is not a finding", id),
			"use one of "+strings.Join(slices.DeleteFunc(FindingIDs(), func(id string) bool { return id == previewFailed }), ", "))
	case hasName && name == "":
		return Approval{}, problem.New("--allow "+text+" has no name after the colon", "add a resource's or a provider's name, or leave out the colon to approve all")
	}
	return Approval{id, name}, nil
}

func (a Approval) String() string {
	if a.name == "" {
		return a.id
	}
	return a.id + ":" + a.name
}

// apply sets each finding's status. A finding of which only some objects are approved becomes two.
func (p Policy) apply(r *Report) {
	used := map[Approval]bool{}
	for _, a := range p.Approvals {
		used[a] = false
	}
	approves := func(id string, resources ...urn) (approved bool) {
		for _, a := range approvalsOf(id, resources) {
			if _, given := used[a]; given {
				used[a], approved = true, true
			}
		}
		return approved
	}

	var findings []Finding
	for _, f := range r.Findings {
		if p.Strict {
			f.Status = Fail
		}
		allowed, rest := f, f
		allowed.Status, allowed.Allowed, allowed.Objects, rest.Objects = Note, true, nil, nil
		for _, o := range f.Objects {
			if len(used) > 0 && approves(f.ID, o.approvedAs...) {
				allowed.Objects = append(allowed.Objects, o)
			} else {
				rest.Objects = append(rest.Objects, o)
			}
		}
		wholeApproved := len(f.Objects) == 0 && approves(f.ID, f.Provider)
		if wholeApproved || len(allowed.Objects) > 0 {
			findings = append(findings, allowed)
		}
		if len(f.Objects) == 0 && !wholeApproved || len(rest.Objects) > 0 {
			findings = append(findings, rest)
		}
	}
	r.Findings = findings
	suggestApprovals(findings)
	for _, a := range p.Approvals {
		if !used[a] && !slices.Contains(r.UnusedApprovals, a.String()) {
			r.UnusedApprovals = append(r.UnusedApprovals, a.String())
		}
	}
}

// approvalsOf returns each approval that covers a finding about some resources, the widest last.
func approvalsOf(id string, resources []urn) (approvals []Approval) {
	for _, resource := range resources {
		if resource != "" {
			approvals = append(approvals, Approval{id, resource.name()}, Approval{id, string(resource)})
		}
	}
	return append(approvals, Approval{id: id})
}

// suggestApprovals gives each finding the shortest single approval that covers it and, if there is one, no other finding.
func suggestApprovals(findings []Finding) {
	candidates := make([][]Approval, len(findings))
	// covered holds the one finding that a candidate covers, or -1 if it covers several.
	covered := map[Approval]int{}
	for i, f := range findings {
		if !f.Allowed && f.ID != previewFailed {
			candidates[i] = slices.DeleteFunc(approvalsOf(f.ID, f.subjects()), func(a Approval) bool { return ascii.Printable(a.name) != a.name })
			for _, a := range candidates[i] {
				covered[a] = i
			}
		}
	}
	for i, f := range findings {
		note := func(resources ...urn) {
			for _, a := range approvalsOf(f.ID, resources) {
				if other, isCandidate := covered[a]; isCandidate && other != i {
					covered[a] = -1
				}
			}
		}
		if !f.Allowed {
			note(f.Provider)
			for _, o := range f.Objects {
				note(o.approvedAs...)
			}
		}
	}
	for i, list := range candidates {
		if len(list) > 0 {
			narrowest := slices.IndexFunc(list[:len(list)-1], func(a Approval) bool { return covered[a] == i })
			findings[i].Allow = list[max(narrowest, 0)].String()
		}
	}
}

// subjects returns the resources whose name covers the whole finding, the narrowest first.
func (f Finding) subjects() (subjects []urn) {
	if len(f.Objects) == 1 {
		subjects = append(subjects, f.Objects[0].URN)
	}
	if len(f.Objects) > 1 {
		parent := f.Objects[0].parent
		if parent.kind() != stackType && !slices.ContainsFunc(f.Objects, func(o Object) bool { return o.parent != parent }) {
			subjects = append(subjects, parent)
		}
	}
	return append(subjects, f.Provider)
}
