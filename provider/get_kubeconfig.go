package provider

import "context"

// getKubeconfig is eksauth:index:getKubeconfig. It returns what a new Kubeconfig resource with these inputs would.
func (a *awsAccess) getKubeconfig(ctx context.Context, args values[kubeconfigArgs]) (result values[kubeconfigOutputs], err error) {
	in, faults := a.checkOffline(decode[kubeconfigInputs](args.raw))
	for _, fault := range args.malformed {
		if !in.isMalformed(fault.Path) { // An input that only the resource has.
			faults = append(faults, fault)
		}
	}
	if len(faults) > 0 {
		return result, invalid(faults)
	}
	warnOfInputs(ctx, in)
	if needsLookup(in) {
		a.forgetFailures()
		found, err := a.lookUp(ctx, in, lastCluster{})
		if err != nil {
			return result, err
		}
		in = withFacts(in, found.clusterFacts)
	}
	if !in.given("region") || in.unknown("region") {
		return result, errNotKnownYet
	}
	return renderOutputs(in)
}
