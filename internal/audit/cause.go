package audit

import "slices"

// fields names what causes a replacement: the keys of the cluster entry if it can be read, and else the provider's inputs.
func (c change) fields() []string {
	var fields []string
	if c.deleteFirst {
		fields = append(fields, "deleteBeforeReplace")
	}
	if c.identifierChanges() {
		fields = append(fields, "clusterIdentifier")
	}
	for _, key := range c.entryChanges() {
		fields = append(fields, "kubeconfig."+key)
	}
	if len(fields) > 0 {
		return fields
	}
	return slices.Compact(slices.Sorted(slices.Values(c.reasons)))
}

func (c change) identifierChanges() bool {
	if c.before == nil || c.after == nil {
		return false
	}
	before, after := c.before.Inputs.ClusterIdentifier, c.after.Inputs.ClusterIdentifier
	if before.hidden || after.hidden {
		return slices.Contains(c.reasons, "clusterIdentifier")
	}
	return before.given() && after.given() && before != after
}

// entryChanges returns the keys that differ between the two active cluster entries, if both can be read.
func (c change) entryChanges() []string {
	before, after, why := c.clusters()
	if why != nil {
		return nil
	}
	return changedKeys(before, after)
}

// safeOrder returns the steps that make the change on one cluster with no replacement. There is at least one.
func (c change) safeOrder() []string {
	const (
		undo  = "undo this change"
		alone = ", change nothing else, and run `pulumi up`"
	)
	switch {
	case c.halfDone:
		return []string{mendHalfDone}
	case c.deleteFirst:
		return []string{"remove deleteBeforeReplace from the provider, and from each resource that its inputs come from"}
	case c.before == nil || c.after == nil:
		return []string{"do not run this update"}
	}
	had, has := c.before.Inputs.ClusterIdentifier, c.after.Inputs.ClusterIdentifier
	switch {
	case had.given() && has.unknown:
		return []string{"keep clusterIdentifier known: make it from the endpoint alone, or first apply what it is made from with `pulumi up --target`"}
	case c.identifierChanges() && slices.Contains(c.entryChanges(), "server"):
		return []string{undo, "for a tunnel or an alias, set the Kubeconfig's connectVia and leave its endpoint alone; " +
			"for any other change of address, hold clusterIdentifier at its old value"}
	case c.identifierChanges():
		return []string{undo, "remove clusterIdentifier" + alone, "add the new clusterIdentifier" + alone, "make the rest of the change"}
	case had.given() && !has.given():
		return []string{"keep the same clusterIdentifier through this change"}
	case !c.sameProvider():
		return []string{undo, "give both providers the same clusterIdentifier" + alone, "move the workloads"}
	}
	return []string{undo, "give the provider a clusterIdentifier made from the endpoint" + alone, "make the change again"}
}
