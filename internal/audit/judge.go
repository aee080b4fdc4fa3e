package audit

import "slices"

// verdict is the finding for one step, before it is joined with its like. One with no ID has nothing to report.
type verdict struct {
	Finding
	// successor is the workload that takes the object's place, if any does.
	successor *workload
	// isHidden is set if the preview does not show what happens to the object.
	isHidden bool
	// contents are the objects inside a release that the finding is about.
	contents []object
	// toKeep are the steps that would keep the object. They are worth printing only if it holds data.
	toKeep []string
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
		if f := p.judgeUnreached(s.handover()); f.ID != "" {
			return verdict{Finding: f}
		}
	}
	if p.isUnchecked(s.after) && !s.before.retained {
		if v := p.judgeUnchecked(s); v.ID != "" {
			return v
		}
	}
	kept := p.change(s.handover()).judgeKept()
	if kept.ID == "" && s.isUpgrade() {
		return p.judgeUpgrade(s)
	}
	return verdict{Finding: kept}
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
	if !inPlace {
		if v, found := p.judgeClaims(old, successor); found {
			return v
		}
		if v, found := p.judgeNamespaceMove(old, successor); found {
			return v
		}
	}
	switch {
	case len(s.reasons) > 0 || s.op != "replace":
	case s.deletesFirst:
		if i := slices.IndexFunc(s.sources, func(source urn) bool { return p.deletedFirst[source] }); i >= 0 {
			return replacedWithSource(s.sources[i], successor)
		}
	case !successor.forcesReplacement:
		return unexplained()
	}
	return ownReplacement(old, successor, s.reasons...)
}

func ownReplacement(old, successor *workload, fields ...string) verdict {
	f := finding(Note, replaced, "a change to their own inputs or options deletes these objects and makes new ones")
	f.Fields = fields
	keep := "undo the change that causes this"
	if old.isAWSAuth() {
		keep = "set enableConfigMapMutable: true on the provider, so that an edit of aws-auth locks nobody out"
	}
	return verdict{Finding: f, successor: successor, toKeep: []string{keep, backUp}}
}

// replacedWithSource is for what a replacement that deletes first takes with it. The engine goes by the dependencies in
// the state, so dropping one takes an update of its own.
func replacedWithSource(source urn, successor *workload) verdict {
	return verdict{
		Finding:   finding(Note, replaced, "these objects take an input from %s, which is deleted before it is made anew, so they are too").about(source),
		successor: successor,
		toKeep:    []string{undo, "give these objects that input without taking it from that resource" + alone, "make the change again"},
	}
}

// judgeDeletion judges a workload that the preview deletes with no replacement.
func (p *preview) judgeDeletion(old *workload) verdict {
	for _, rule := range []func(*workload) (verdict, bool){
		p.judgeHiddenChild,
		func(old *workload) (verdict, bool) { return p.judgeClaims(old, nil) },
		p.judgeMoveToOtherCluster,
		p.judgeRenamedByNamespace,
		p.judgePossibleClaims,
	} {
		if v, found := rule(old); found {
			return v
		}
	}
	return verdict{
		Finding: finding(Note, removed, "the program no longer declares these objects, so the update deletes them"),
		toKeep:  []string{howToRename(old), "to keep them outside the program, " + retainFirst, backUp},
	}
}

// deletesWholeObject reports whether deleting a Patch deletes its object, as it does without server-side apply.
func (p *preview) deletesWholeObject(patch *workload) bool {
	after := p.newSideOf(patch.provider)
	if s := p.providerSteps[patch.provider]; s.op == "update" { // It may have an alias.
		after = p.newSideOf(s.to)
	}
	return !patch.retained && after != nil && after.serverSideApply.given() && after.serverSideApply.text != "true"
}

// patchedObjectDeleted fails whatever the kind: the program did not make the object, and so cannot make it again.
func patchedObjectDeleted() Finding {
	f := finding(Fail, removed, "these Patches are removed while enableServerSideApply is off, so the update deletes the whole objects that they patch",
		"remove the Patches in one update, and turn enableServerSideApply off in the next")
	f.Fields = []string{"enableServerSideApply"}
	return f
}
