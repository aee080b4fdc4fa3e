package audit

import "github.com/pulumieksauth/pulumi-eksauth/internal/render"

// An update that fails in the middle of a replacement leaves two things behind. A workload that it reached has an old
// copy in the state, which the next update deletes. A workload that it did not reach still names the old provider.

const deletesOldCopies = "an update failed half way, and the next one deletes the old copies of these objects"

// judgeOldCopies judges the old copies of workloads that a failed update made anew under another provider.
func (c *change) judgeOldCopies() Finding {
	switch c.sameness {
	case render.MaybeSameCluster:
		return c.cannotTell(deletesOldCopies, mendHalfDone)
	case render.SameCluster:
		return deletesLiveObjects()
	}
	return finding(Note, otherCluster, deletesOldCopies+" from the cluster that they left")
}

func deletesLiveObjects() Finding {
	return finding(Fail, halfDone, deletesOldCopies+" from the cluster that they still run on", mendHalfDone)
}

// judgeOldCopy judges an old copy that an earlier update left. live is the step of the workload that replaced it, if any.
func (p *preview) judgeOldCopy(old *workload, live *workloadStep) verdict {
	switch {
	case live == nil && !p.showsSames():
		return verdict{Finding: p.change(handover{old.provider, old.provider.urn().withoutID()}).judgeOldCopies()}
	case live == nil || live.after == nil:
		return p.judgeDeletion(old)
	case live.before != nil && !live.before.provider.sameInstance(old.provider):
		return verdict{Finding: p.change(handover{old.provider, live.after.provider}).judgeOldCopies()}
	case old.name != "" && old.object == live.after.object:
		return verdict{Finding: deletesLiveObjects()}
	}
	if v, found := p.judgeClaims(old, nil); found {
		return v
	}
	return verdict{Finding: finding(Note, replaced, "an earlier update replaced these objects, and this one deletes their old copies"), toKeep: []string{backUp}}
}

// isUnreached reports whether a failed update replaced the workload's provider, and did not get to the workload.
func (p *preview) isUnreached(s *workloadStep) bool {
	h := s.handover()
	return h.from != h.to && h.from.urn() == h.to.urn() && p.stored[h.to] != nil
}

// judgeUnreached judges workloads that Pulumi now hands to the new provider as they are. If the failed update did reach
// others, those have old copies, which a preview shows only when asked.
func (p *preview) judgeUnreached(h handover) Finding {
	const what = "an update failed half way through replacing the provider"
	switch c := p.change(h); {
	case c.before == nil && p.inUse[h.to] && !p.showsReplacementSteps:
		return finding(Fail, cannotTell, what+", before it reached these objects; the input does not show whether this one deletes the others",
			"add "+showReplacementSteps+" to the preview")
	case c.sameness == render.SameCluster:
		return Finding{}
	}
	return finding(Fail, notMoved, what+", and this one records these objects under the new provider without creating them",
		"approve this finding; if the cluster is another one, follow this update with `pulumi up --refresh`, and clear the old cluster by hand")
}
