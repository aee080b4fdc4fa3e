package audit

import (
	"cmp"
	"slices"
)

// PlanBreak is a resource that makes `pulumi up --plan` fail, whether or not anything is at risk.
type PlanBreak struct {
	URN   urn    `json:"urn"`
	Cause string `json:"cause"`
}

const (
	aliasBreaksPlan     = "it has an alias and is replaced in the same update; apply the alias in an update of its own"
	hidingBreaksPlan    = "an unknown value hides its objects from the plan; first apply what that value is made from with `pulumi up --target`"
	uncheckedBreaksPlan = "its provider has an unknown input, and adds a namespace that the plan lacks; set metadata.namespace"
)

func (p *preview) allPlanBreaks() []PlanBreak {
	breaks := p.planBreaks
	components := p.newHidingComponents()
	for _, s := range p.workloads {
		switch {
		case s.after == nil:
			components = append(components, p.ancestors(s.before)...)
		case s.before != nil && s.before.namespace != "" && s.after.namespace == "" && s.after.kind != releaseKind && p.isUnchecked(s.after):
			breaks = append(breaks, PlanBreak{s.after.urn, uncheckedBreaksPlan})
		}
	}
	for _, component := range components {
		if p.hides(component) {
			breaks = append(breaks, PlanBreak{component, hidingBreaksPlan})
		}
	}
	slices.SortFunc(breaks, func(a, b PlanBreak) int { return cmp.Or(cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.URN, b.URN)) })
	return slices.Compact(breaks)
}
