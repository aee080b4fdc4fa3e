package audit

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// handover is workloads passing from one instance of a provider to another, which may be the same one.
type handover struct{ from, to reference }

// change is a handover with what the input shows of both providers. Either is nil if the input lacks it.
type change struct {
	handover
	before, after *provider
	// reasons are the inputs that the engine replaces the provider for.
	reasons []string
	// halfDone is set if an update that failed has already replaced the provider that made the workloads.
	halfDone bool
	// renamed is set if the update deletes the one provider and creates the other.
	renamed bool

	// sameness is what the two kubeconfigs prove. doubt is set if and only if that is MaybeSameCluster.
	sameness render.Sameness
	doubt    *doubt
	// entryChanges are the keys that differ between the two cluster entries, if both can be read.
	entryChanges []string
}

// newChange compares two providers. missingFlags are the flags that could make a preview show one that is nil.
func newChange(h handover, before, after *provider, missingFlags []string) *change {
	c := &change{handover: h, before: before, after: after}
	if c.doubt = c.missingProvider(missingFlags); c.doubt != nil {
		return c
	}
	first, whyFirst := before.target()
	second, whySecond := after.target()
	if c.doubt = cmp.Or(whyFirst, whySecond); c.doubt != nil {
		return c
	}
	c.entryChanges = changedKeys(first.Entry, second.Entry)
	if c.sameness = render.CompareClusters(first.Destination, second.Destination); c.sameness == render.MaybeSameCluster {
		c.doubt = &doubt{"the address changes, but the new one may be an alias or a gateway of the same cluster", compareByHand}
	}
	return c
}

func (c *change) missingProvider(missingFlags []string) *doubt {
	missing, cause := c.to.urn(), "the input lacks their new provider"
	switch {
	case c.before != nil && c.after != nil:
		return nil
	case c.after != nil, c.before == nil && c.from.urn().isNeverShown():
		missing, cause = c.from.urn(), "the input lacks the provider that made them"
	default: // Only the old instance of a provider can be among the replacement steps.
		missingFlags = slices.DeleteFunc(slices.Clone(missingFlags), func(flag string) bool { return flag != showSames })
	}
	switch {
	case missing.isDefault():
		return &doubt{"Pulumi leaves default providers out of a preview", compareByHand}
	case missing.isNeverShown():
		return &doubt{"Pulumi leaves a provider out of a preview if its name starts with `default`",
			"rename the provider, with an alias for its old name, in an update that changes nothing else"}
	case len(missingFlags) > 0:
		return &doubt{cause, "add " + strings.Join(missingFlags, " and ") + " to the preview"}
	}
	return &doubt{cause, compareByHand}
}

// changedKeys returns the keys, as a kubeconfig spells them, whose values differ between two entries.
func changedKeys(a, b render.Cluster) (keys []string) {
	for field, value := range reflect.ValueOf(a).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(b).FieldByIndex(field.Index).Interface()) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *change) sameProvider() bool { return c.from.urn() == c.to.urn() }

func (c *change) startsRendering() bool { return c.after.onlyRenders() && !c.before.onlyRenders() }

func (c *change) identifierChanges() bool {
	if c.before == nil || c.after == nil {
		return false
	}
	before, after := c.before.identifier, c.after.identifier
	if before.hidden || after.hidden {
		return slices.Contains(c.reasons, "clusterIdentifier")
	}
	return before.given() && after.given() && before != after
}

// fields names what causes a replacement: the keys of the cluster entry if it can be read, and else the provider's inputs.
func (c *change) fields(deleteFirst bool) (fields []string) {
	if deleteFirst {
		fields = append(fields, "deleteBeforeReplace")
	}
	if c.identifierChanges() {
		fields = append(fields, "clusterIdentifier")
	}
	for _, key := range c.entryChanges {
		fields = append(fields, "kubeconfig."+key)
	}
	if len(fields) > 0 {
		return fields
	}
	return slices.Compact(slices.Sorted(slices.Values(c.reasons)))
}

// judgeReplacement judges objects that are replaced on account of the change. deleteFirst is set if they are deleted
// before the provider is replaced.
func (c *change) judgeReplacement(deleteFirst bool) (f Finding) {
	what := sentence{words: "replacing the provider"}
	if !c.sameProvider() {
		what = moveTo(c.to.urn())
	}
	switch {
	case c.startsRendering():
		f = finding(Fail, sameCluster, "the switch to renderYamlToDirectory deletes these objects from the cluster, and only writes them to files",
			"remove renderYamlToDirectory", "to hand the objects to another tool, first set retainOnDelete on them in an update of its own")
		f.Fields = []string{"renderYamlToDirectory"}
		return f
	case c.sameness == render.MaybeSameCluster:
		f = c.cannotTell("%s replaces these objects", c.safeOrder(deleteFirst)...).about(what)
	case c.sameness == render.SameCluster:
		f = finding(Fail, sameCluster, "%s replaces these objects on the same cluster, which deletes them or fails half way", c.safeOrder(deleteFirst)...).about(what)
	default:
		f = movedAway(what)
	}
	f.Fields = c.fields(deleteFirst)
	return f
}

// cannotTell is the finding for something that loses objects only if the cluster is the same. It needs at least one step.
func (c *change) cannotTell(what string, stepsIfSame ...string) Finding {
	f := finding(Fail, cannotTell, what+", and audit cannot tell whether the cluster is the same: "+c.doubt.cause,
		append([]string{c.doubt.fix}, stepsIfSame...)...)
	f.Fix[1] = "if the cluster is the same, " + f.Fix[1]
	return f
}

func moveTo(provider urn) sentence { return sentence{"the move to %s", []mention{provider}} }

func movedAway(what sentence) Finding {
	return finding(Note, otherCluster, "%s makes these objects anew in another cluster, without their data, and deletes the old copies", stepsOfAMove()...).about(what)
}

// judgeKept judges objects that Pulumi leaves as they are through the change.
func (c *change) judgeKept() Finding {
	switch {
	case c.before != nil && c.startsRendering():
		return finding(Fail, notMoved, "the provider switches to renderYamlToDirectory, so these objects stay in the cluster but get no more updates",
			"remove renderYamlToDirectory, unless another tool takes the objects over")
	case c.sameness == render.DifferentClusters:
		return finding(Fail, notMoved, "the kubeconfig is for another cluster, but clusterIdentifier is unchanged, so Pulumi does not create these objects there",
			"to move them, let clusterIdentifier change with the endpoint: see "+newClusterGuide)
	}
	return Finding{}
}
