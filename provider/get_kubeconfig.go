package provider

import (
	"context"
	"slices"
)

// getKubeconfig is eksauth:index:getKubeconfig. It returns what a new Kubeconfig resource with these inputs would.
func (a *awsAccess) getKubeconfig(ctx context.Context, args values[kubeconfigArgs]) (result values[kubeconfigOutputs], err error) {
	in, faults := a.checkOffline(decode[kubeconfigInputs](args.raw))
	for _, fault := range args.malformed {
		if !in.isMalformed(fault.Path) { // An input that only the resource has.
			faults = append(faults, fault)
		}
	}
	if slices.Contains(inputsToLookUp(in), caData) && !in.V.ClusterIdentifierInUse && !in.unknown("systemTrust", identifierInUse) {
		faults.Add(caData, "is not given, and getKubeconfig cannot hold back a CA that EKS rotates, as it remembers nothing. "+entryDanger,
			"use the Kubeconfig resource, which can, or give certificateAuthorityData. If no Kubernetes provider gets this kubeconfig, "+
				"or each one is already deployed with clusterIdentifier, set clusterIdentifierInUse: true. "+checkEveryStack)
	}
	if len(faults) > 0 {
		return result, invalid(faults)
	}
	warnOfInputs(ctx, in)
	if needsLookup(in) {
		a.forgetFailures()
		found, err := a.lookUp(ctx, in, lastUpdate{})
		if err != nil {
			return result, err
		}
		in = withFacts(in, found)
	}
	if !in.given("region") || in.unknown("region") {
		return result, errNotKnownYet
	}
	return renderOutputs(in)
}
