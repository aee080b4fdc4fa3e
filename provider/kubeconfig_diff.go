package provider

import (
	"context"
	"reflect"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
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
		warnOfEntryChange(ctx, in, old.state.V.kubeconfigOutputs)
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

// What both warnings of a loss say.
const (
	sinceUpsertsEnded = " (from version 4.29 of that provider, an object with a fixed name fails the update instead)"
	askAudit          = "To learn what this update does, run: " + audit.PreviewCommand + " | eksauth audit"
)

func warnOfSameCluster(ctx context.Context, in, last values[kubeconfigInputs]) {
	if in.V.Endpoint == "" {
		return
	}
	before, _ := render.ParseAuthority(last.V.CertificateAuthorityData)
	now, _ := render.ParseAuthority(in.V.CertificateAuthorityData)
	const consequence = " Replacing a Kubernetes provider on the same cluster means that its objects would be deleted, even with " +
		"clusterIdentifier" + sinceUpsertsEnded + ". To reach one cluster at another address, keep endpoint as it was and set connectVia. " +
		askAudit
	switch {
	case before.Overlaps(now):
		warn(ctx, "the endpoint changes, but the old and new CA share a certificate, so this looks like the same cluster."+consequence)
	case (in.V.SystemTrust || last.V.SystemTrust) && in.V.Name() == last.V.Name():
		warn(ctx, "the endpoint changes under the same name, and there is no CA to compare, so this may be the same cluster."+consequence)
	}
}

func warnOfEntryChange(ctx context.Context, in values[kubeconfigInputs], outputs kubeconfigOutputs) {
	old, ok := outputs.config()
	if !ok {
		return
	}
	verb := "changes"
	if withPendingUnknown(in).unknown(fieldNames[render.Connection]()...) {
		verb = "may change"
	} else if reflect.DeepEqual(old.Clusters[0].Cluster, in.V.Entry()) {
		return
	}
	warn(ctx, "this update %s the kubeconfig's cluster entry (its address, CA, TLS name or proxy). The workloads under a Kubernetes "+
		"provider that uses it are deleted, unless that provider got clusterIdentifier in an earlier update and keeps it in this one"+
		sinceUpsertsEnded+". This resource cannot see that provider. "+askAudit, verb)
}
