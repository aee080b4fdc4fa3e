package audit

import "slices"

const (
	newClusterGuide = "docs/guides/new-cluster.md"
	renameGuide     = "docs/guides/rename-workload.md"

	mendHalfDone      = "follow the section `A half-done replacement` in docs/guides/troubleshooting.md"
	applyUnknownFirst = "apply what the unknown value is made from with `pulumi up --target`, and preview again"
	undo              = "undo this change"
	alone             = ", change nothing else, and run `pulumi up`"
)

// safeOrder returns the steps that make the change on one cluster with no replacement. There is at least one.
func (c *change) safeOrder(deleteFirst bool) []string {
	switch {
	case c.halfDone:
		return []string{mendHalfDone}
	case deleteFirst:
		return []string{"remove deleteBeforeReplace from the provider, and from each resource that its inputs come from"}
	case c.before == nil || c.after == nil:
		return []string{"do not run this update"}
	}
	had, has := c.before.identifier, c.after.identifier
	switch {
	case had.given() && has.unknown:
		return []string{"keep clusterIdentifier known: make it from the endpoint alone, or first apply what it is made from with `pulumi up --target`"}
	case c.identifierChanges() && slices.Contains(c.entryChanges, "server"):
		return []string{
			"put clusterIdentifier back to its old value; if it comes from a Kubeconfig, put that resource's endpoint back",
			"to reach the cluster through a tunnel, an alias or a gateway, set the Kubeconfig's connectVia: see docs/guides/tunnel.md",
		}
	case c.identifierChanges():
		return []string{
			"put clusterIdentifier back to its old value",
			"only if it must change: remove clusterIdentifier in one update, add the new one in the next, and change nothing else in either",
		}
	case had.given() && !has.given():
		return []string{"put clusterIdentifier back, and keep it through this change"}
	case !c.sameProvider():
		return []string{undo, "give both providers the same clusterIdentifier" + alone, "move the workloads"}
	}
	return []string{undo, "give the provider a clusterIdentifier made from the endpoint" + alone, "make the change again"}
}

func stepsOfAMove() []string {
	return []string{
		"back up any data that the objects hold; to keep the old copies, first set retainOnDelete on them in an update of its own",
		"if the provider is protected, set protect: false for this one update",
		"set waitUntilReady on the Kubeconfig, run the update, and set protect: true again: see " + newClusterGuide,
	}
}
