package audit

import (
	"cmp"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// handover is workloads passing from one instance of a provider to another.
type handover struct{ from, to reference }

// oldCopy is a workload's record from before its replacement, which the engine has yet to delete.
type oldCopy struct {
	workload urn
	provider reference
}

// judgeEach makes one finding of each group of workloads, unless judge has nothing to say of it.
func judgeEach(groups map[handover][]urn, judge func(handover) Finding) (findings []Finding) {
	for h, workloads := range groups {
		if f := judge(h); f.ID != "" {
			f.Provider, f.Workloads = h.from.urn(), workloads
			findings = append(findings, f)
		}
	}
	return findings
}

// change is a handover with both providers, each nil if the input lacks it.
type change struct {
	handover
	before, after *provider
	// reasons are the inputs that the engine replaces the provider for.
	reasons []string
	// deleteFirst is set if the workloads are deleted before the provider is replaced.
	deleteFirst bool
	// halfDone is set if an update that failed has already replaced the provider that made the workloads.
	halfDone bool
}

func (c change) sameProvider() bool { return c.from.urn() == c.to.urn() }

// clusters returns the cluster entries that the two providers use, or why they cannot be read.
func (c change) clusters() (before, after kubeconfig.Cluster, why *doubt) {
	switch {
	case c.before == nil && c.from.urn().isDefault(), c.after == nil && c.to.urn().isDefault():
		return before, after, &doubt{"Pulumi leaves default providers out of a preview", compareByHand}
	case c.after == nil:
		return before, after, &doubt{"the input lacks their new provider", "add --show-sames to the preview"}
	case c.before == nil:
		return before, after, &doubt{"the input lacks the provider that made them", "add --show-sames and --show-replacement-steps to the preview"}
	}
	before, whyBefore := c.before.cluster()
	after, whyAfter := c.after.cluster()
	return before, after, cmp.Or(whyBefore, whyAfter)
}

// sameCluster reports whether both providers reach one cluster, or why that cannot be told.
func (c change) sameCluster() (bool, *doubt) {
	before, after, why := c.clusters()
	if why != nil {
		return false, why
	}
	return sameCluster(before, after)
}

func (c change) onlyRenders() bool { return c.before.onlyRenders() && c.after.onlyRenders() }

// judgeReplacement judges workloads that are replaced on account of the change.
func (c change) judgeReplacement() Finding {
	if c.onlyRenders() {
		return Finding{}
	}
	what := "its replacement"
	if !c.sameProvider() {
		what = "the move to " + describe(c.to.urn())
	}
	var f Finding
	switch same, why := c.sameCluster(); {
	case why != nil:
		f = finding(Fail, "cannot-tell", what+" replaces these workloads, and audit cannot tell whether the cluster is the same: "+why.cause,
			append([]string{why.fix}, c.safeOrder()...)...)
		f.Fix[1] = ifSame + f.Fix[1]
	case same:
		f = finding(Fail, "same-cluster", what+" replaces these workloads on the same cluster, which deletes them or fails half way", c.safeOrder()...)
	default:
		f = finding(Note, "other-cluster", what+" moves these workloads to another cluster, without their data")
	}
	f.Fields = c.fields()
	return f
}

const (
	ifSame       = "if the cluster is the same, "
	mendHalfDone = `follow "A half-done replacement" in docs/guides/troubleshooting.md`
)

// judgeOldCopies judges workloads that a failed update made anew, and whose old copies it left to delete.
func (c change) judgeOldCopies() Finding {
	const what = "an update failed half way, and the next one deletes the old copies of these workloads"
	switch same, why := c.sameCluster(); {
	case c.onlyRenders():
		return Finding{}
	case why != nil:
		return finding(Fail, "cannot-tell", what+"; audit cannot tell whether those are the live objects: "+why.cause,
			why.fix, ifSame+mendHalfDone)
	case same:
		return finding(Fail, "half-done", what+" from the cluster that they still run on", mendHalfDone)
	}
	return finding(Note, "other-cluster", what+" from the cluster that they left")
}

// judgeUnreached judges workloads that a failed update did not get to replace. Pulumi now hands them to the new provider as
// they are. If the update did reach others, those have old copies, which a preview shows only when asked.
func (c change) judgeUnreached(othersReached bool) Finding {
	const what = "an update failed half way through its replacement"
	same, why := c.sameCluster()
	switch {
	case c.before == nil && othersReached:
		return finding(Fail, "cannot-tell", what+", before it reached these workloads; the input does not show whether this one deletes the others",
			"add --show-replacement-steps to the preview")
	case why == nil && same:
		return Finding{}
	}
	return finding(Warn, "not-moved", what+", and this one takes these workloads for moved without creating them",
		"if the cluster is another one, follow this update with `pulumi up --refresh`, and clear the old cluster by hand")
}
