package audit

import (
	"slices"
	"strings"
)

const (
	newClusterGuide = "docs/guides/new-cluster.md"
	renameGuide     = "docs/guides/rename-workload.md"

	mendHalfDone      = "follow the section `A half-done replacement` in docs/guides/troubleshooting.md"
	applyUnknownFirst = "apply what the unknown value is made from with `pulumi up --target`, and preview again"
	retainFirst       = "set retainOnDelete on the old resource in an update of its own, and then make this change"
	backUp            = "if you mean to lose them, back up their data and approve this finding"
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
	case c.renamed:
		return []string{undo, "rename the provider with an alias for its old name, give it a clusterIdentifier made from the endpoint" + alone, "make the rest of the change"}
	case !c.sameProvider():
		return []string{undo, "give both providers the same clusterIdentifier" + alone, "move the workloads"}
	}
	return []string{undo, "give the provider a clusterIdentifier made from the endpoint" + alone, "make the change again"}
}

// howToRename returns the way to give a workload another name or parent, and keep its object. A Chart or a ConfigGroup
// starts the name of each child with its resourcePrefix, and many charts name their objects after the Chart's name. Both
// inputs default to the resource's own name.
func howToRename(old *workload) string {
	switch {
	case strings.HasPrefix(old.parent.kind(), kubernetesPackage+"helm.sh/"):
		return "to rename a Chart, set resourcePrefix to its old name, and name too if it had none, since an alias may not reach its objects: see " + renameGuide
	case old.parent.isOfKubernetes():
		return "to rename a ConfigGroup, ConfigFile or Directory, set resourcePrefix to its old name, since an alias may not reach its objects: see " + renameGuide
	}
	return "to rename a resource or give it another parent, add an alias for the old one: see " + renameGuide
}

func stepsOfAMove() []string {
	return []string{
		"back up any data that the objects hold; to keep the old copies, first set retainOnDelete on them in an update of its own",
		"if the provider is protected, set protect: false for this one update",
		"run the update, and set protect: true again: see " + newClusterGuide,
	}
}
