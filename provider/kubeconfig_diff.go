package provider

import (
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// Diff replaces a Kubeconfig only for another name or endpoint. It makes no call, and works with no Check before it.
// The engine skips Check when it is about to delete a resource that this one depends on, and then passes unknowns.
func (r *kubeconfigResource) Diff(ctx context.Context, old storedKubeconfig, news values[kubeconfigInputs]) (changes, error) {
	// A refresh asks too, to show drift. What the next update will write differently is none.
	if _, refreshing := r.refreshing.Load(urnOf(ctx)); refreshing && news.raw.Equals(old.inputs.raw) {
		return nil, nil
	}
	in, faults := r.access.checkOffline(news)
	// Check reports faults. Diff fails only for those that would make the inputs look like another cluster.
	faults = slices.DeleteFunc(faults, func(fault problem.Field) bool {
		return fault.Path != "clusterName" && fault.Path != "endpoint" && (fault.Path != "region" || in.given("endpoint"))
	})
	if len(faults) > 0 {
		return nil, invalid(faults)
	}
	last := lastUpdateOf(old)
	facts, err := resolve(in, last, news.V.Resolved.clusterFacts)
	if err != nil {
		return nil, err
	}
	choice := chooseEntry(in, facts, last)
	if choice.rotation.Behind() { // Check holds a new CA back and warns, unless the engine gave it no stored outputs.
		cause, _ := choice.rotation.Explain(nil)
		warnOfRotation(ctx, cause)
	}
	in = withFacts(in, factsOf(choice.rendered, ""))

	found := inputChanges(last.inputs, withPendingUnknown(in))
	if !in.given("outpostClusterId") && !last.inputs.given("outpostClusterId") {
		delete(found, "outpostClusterId") // A look-up could still fill it in, but few clusters have one.
	}
	if in.V.ClusterName != "" && in.V.Name() != last.inputs.V.Name() {
		found["clusterName"] = change{replace: true}
	}
	if !render.SameEndpoint(in.V.Endpoint, last.Endpoint) { // An unknown one is never the same.
		found["endpoint"] = change{replace: true}
	}
	for name, how := range found { // Tell the engine where to find each value that Check filled in.
		if in.given(name) && !news.given(name) && news.given(resolvedKey) {
			how.valueAt = resolvedKey + "." + name
			found[name] = how
		}
	}
	for _, name := range fieldNames[render.Connection]() { // A change that the last update postponed is in no input.
		if _, listed := found[name]; !listed && !sameValue(last.rendered, choice.rendered, name) {
			found[name] = change{valueAt: resolvedKey + "." + keptEntryKey + "." + name}
		}
	}
	if len(found) == 0 {
		return outputChanges(ctx, old.state, choice.rendered)
	}
	return found, nil
}

// outputChanges finds what this release renders differently from the one that wrote the state.
// It ignores whether an output is secret, because additionalSecretOutputs can make it so.
func outputChanges(ctx context.Context, state values[kubeconfigState], in values[kubeconfigInputs]) (changes, error) {
	outputs, err := renderOutputs(in)
	last, found := decode[kubeconfigOutputs](state.raw), changes{}
	for _, name := range fieldNames[kubeconfigOutputs]() {
		if !sameValue(last, outputs, name) {
			found[name] = change{kind: updated}
		}
	}
	if len(found) > 0 {
		inform(ctx, "no input has changed, but this version of eksauth writes the kubeconfig differently from the one that last did")
	}
	return found, err
}
