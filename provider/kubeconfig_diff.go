package provider

import (
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// Diff replaces only for another name or endpoint. It makes no call, and does not count on a Check
// before it: the engine also asks with unknowns in place of a resource that it is about to delete.
func (r *kubeconfigResource) Diff(ctx context.Context, old storedKubeconfig, news values[kubeconfigInputs]) (changes, error) {
	in, faults := r.access.settle(news)
	// Most faults are for Check to report. These would pass for another cluster.
	faults = slices.DeleteFunc(faults, func(fault problem.Field) bool {
		return fault.Path != "clusterName" && fault.Path != "endpoint" && (fault.Path != "region" || in.given("endpoint"))
	})
	if len(faults) > 0 {
		return nil, invalid(faults)
	}
	resolved, err := resolve(in, lastClusterOf(old), news.V.Resolved.clusterFacts)
	if err != nil {
		return nil, err
	}
	if resolved.rotation.Behind() { // Only where Check was not shown the state.
		warnOfRotation(ctx, resolved.rotation, nil)
	}
	in, last := withFacts(in, resolved.clusterFacts), lastInputs(old)

	found := inputChanges(last, withPendingUnknown(in))
	if !in.given("outpostClusterId") && !last.given("outpostClusterId") {
		delete(found, "outpostClusterId") // A pending look-up may fill it in, but for few clusters.
	}
	if in.V.ClusterName != "" && in.V.Name() != last.V.Name() {
		found["clusterName"] = change{replace: true}
	}
	if !render.SameEndpoint(in.V.Endpoint, last.V.Endpoint) { // An unknown one is never the same.
		found["endpoint"] = change{replace: true}
		warnOfSameCluster(ctx, in, last)
	} else {
		warnOfEntryChange(ctx, in, old.state.V.kubeconfigOutputs, followsCA(news))
	}
	if len(found) == 0 {
		return outputChanges(ctx, old.state, in)
	}
	for name, how := range found {
		if in.given(name) && !news.given(name) && news.given(resolvedKey) {
			how.valueAt = resolvedKey + "." + name
			found[name] = how
		}
	}
	return found, nil
}

// outputChanges finds what this release renders differently from the one that wrote the state.
// Secretness is left out, as additionalSecretOutputs adds to it.
func outputChanges(ctx context.Context, state values[kubeconfigState], in values[kubeconfigInputs]) (changes, error) {
	outputs, err := renderOutputs(in)
	last, found := decode[kubeconfigOutputs](state.raw), changes{}
	for _, name := range fieldNames[kubeconfigOutputs]() {
		if !sameValue(last, outputs, name) {
			found[name] = change{kind: updated}
		}
	}
	if len(found) > 0 {
		warn(ctx, "no input has changed, but this version of eksauth writes the kubeconfig differently from the one that last did")
	}
	return found, err
}
