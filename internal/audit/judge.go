package audit

import (
	"cmp"
	"slices"
)

// verdict is the finding for one step, before it is joined with its like. One with no ID has nothing to report.
type verdict struct {
	Finding
	// successor is the workload that takes the object's place, if any does.
	successor *workload
	// isHidden is set if the preview does not show what happens to the object.
	isHidden bool
}

func (p *preview) report() Report {
	p.declared, p.idleProviders = p.indexDeclarations(), p.findIdleProviders()
	var summary Summary
	summary.Stack, summary.Project, _, _ = p.stack.parts()
	summary.Complete = p.showsSames()
	findings := findingSet{}
	record := func(op string, old *workload, v verdict) {
		summary.count(op, v)
		if v.ID != "" {
			findings.add(v.Finding, old.provider.urn(), p.objectOf(old, v.successor))
		}
	}

	type copyKey struct {
		urn      urn
		provider reference
		id       string
	}
	byURN, replacedNow := map[urn]*workloadStep{}, map[copyKey]int{}
	for _, s := range p.workloads {
		if s.before == nil {
			summary.Created++
			continue
		}
		byURN[s.before.urn] = s
		if s.op == "replace" {
			replacedNow[copyKey{s.before.urn, s.before.provider, s.before.id}]++
		}
		if !p.stored[s.before.provider].onlyRenders() {
			record(s.op, s.before, p.judge(s))
		}
	}
	for _, old := range p.oldCopies {
		if key := (copyKey{old.urn, old.provider, old.id}); replacedNow[key] > 0 {
			replacedNow[key]-- // Its replace step has been judged.
		} else if !old.retained && !p.stored[old.provider].onlyRenders() {
			record("delete", old, p.judgeOldCopy(old, byURN[old.urn]))
		}
	}
	for _, resource := range p.unexplained {
		record("delete", &workload{urn: resource}, unexplained())
	}
	// Without --show-sames, the workloads that stay behind are not among the steps.
	for instance, s := range p.providerSteps {
		if s.op == "update" && !summary.Complete {
			if f := p.change(handover{instance, s.to}).judgeKept(); f.ID != "" {
				findings.add(f, instance.urn())
			}
		}
	}
	if failure, failed := p.failure(); failed {
		findings.add(failure, "")
	}
	return Report{Input: Preview, Summary: &summary, Findings: findings.list(), Messages: p.ourMessages, PlanBreaks: p.allPlanBreaks()}
}

// judge returns the one verdict on a step of a workload that exists.
func (p *preview) judge(s *workloadStep) verdict {
	staysInPlace := s.after != nil && (s.op == "same" || s.op == "update")
	switch {
	case staysInPlace:
		return p.judgeUpdate(s)
	case s.before.retained:
		return verdict{}
	case s.op == "delete", s.op == "replace" && s.after == nil:
		return p.judgeDeletion(s.before)
	case s.op != "replace":
		return unexplained()
	case !s.followsProvider():
		return p.judgeOwnReplacement(s)
	}
	v := verdict{Finding: p.change(s.handover()).judgeReplacement(len(s.reasons) == 0), successor: s.after}
	if v.ID == otherCluster {
		if claimed, found := p.judgeClaims(s.before, s.after); found {
			return claimed
		}
	}
	return v
}

func unexplained() verdict {
	return verdict{Finding: finding(Fail, cannotTell, "the update may delete these objects, and the preview does not show why",
		"read their steps in `pulumi preview --diff`")}
}

// followsProvider reports whether a workload is replaced on account of its provider, and not of its own inputs.
func (s *workloadStep) followsProvider() bool {
	h := s.handover()
	switch {
	case slices.Contains(s.reasons, "provider"):
		return true
	case h.from.sameInstance(h.to):
		return false
	case len(s.reasons) == 0: // The engine gives none for what a delete-first replacement takes with it.
		return !s.createsFirst
	}
	// It looks at --replace, whose reason is the ID, and at these two options before it looks at the provider.
	return h.from.urn() == h.to.urn() && slices.ContainsFunc(s.reasons, func(reason string) bool {
		return reason == "id" || reason == "replaceWith" || reason == "deletedWith"
	})
}

// judgeUpdate judges a workload that the preview leaves in place.
func (p *preview) judgeUpdate(s *workloadStep) verdict {
	if p.isUnreached(s) {
		return verdict{Finding: p.judgeUnreached(s.handover())}
	}
	if p.isUnchecked(s.after) && !s.before.retained {
		if v := p.judgeUnchecked(s); v.ID != "" {
			return v
		}
	}
	return verdict{Finding: p.change(s.handover()).judgeKept()}
}

// judgeOwnReplacement judges a workload that is replaced although its provider's cluster entry does not ask for that.
func (p *preview) judgeOwnReplacement(s *workloadStep) verdict {
	old, successor := s.before, s.after
	inPlace := old.name != "" && old.name == successor.name && (old.namespace == "" || old.namespace == p.namespaceOf(successor))
	if inPlace && s.createsFirst {
		if v, found := p.judgeClaimant(old, successor, true); found {
			if v.ID == stillDeclared {
				v.Finding = finding(Fail, stillDeclared,
					"these objects are replaced under the same name, with the deletion last, so the update deletes what it has just applied or fails half way",
					"set deleteBeforeReplace: true on these resources, or take away what forces the replacement")
			}
			return v
		}
	}
	var v verdict
	var found bool
	if inPlace {
		v, found = p.judgeContents(old)
	} else if v, found = p.judgeClaims(old, successor); !found {
		v, found = p.judgeNamespaceMove(old, successor)
	}
	switch {
	case found:
		return v
	case len(s.reasons) == 0 && s.op == "replace" && !s.deletesFirst && !successor.forcesReplacement:
		return unexplained()
	}
	return ownReplacement(successor, s.reasons...)
}

func ownReplacement(successor *workload, fields ...string) verdict {
	f := finding(Note, replaced, "a change to their own inputs deletes these objects and makes new ones")
	f.Fields = fields
	return verdict{Finding: f, successor: successor}
}

// judgeDeletion judges a workload that the preview deletes with no replacement.
func (p *preview) judgeDeletion(old *workload) verdict {
	for _, rule := range []func(*workload) (verdict, bool){
		func(old *workload) (verdict, bool) { return p.judgeClaims(old, nil) },
		p.judgeHiddenChild,
		p.judgeMoveToOtherCluster,
		p.judgeRenamedByNamespace,
		p.judgePossibleClaims,
	} {
		if v, found := rule(old); found {
			return v
		}
	}
	return verdict{Finding: finding(Note, removed, "the program no longer declares these objects, so the update deletes them")}
}

// objectOf describes a workload for a report.
func (p *preview) objectOf(old, successor *workload) Object {
	o := Object{URN: old.urn, Kind: cmp.Or(old.kind, kindOfType(old.urn.kind())), HoldsData: old.holdsData()}
	if !old.secretName && old.name != unknownValue && old.namespace != unknownValue {
		o.Namespace, o.Name = old.namespace, old.name
	}
	o.approvedAs = append([]urn{old.urn, old.provider.urn()}, p.ancestors(old)...)
	o.parent = old.parent
	if successor != nil {
		o.approvedAs = append(o.approvedAs, successor.urn, successor.provider.urn())
		if successor.urn != old.urn {
			o.Successor = successor.urn
		}
	}
	return o
}
