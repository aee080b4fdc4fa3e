package provider

import "context"

// getKubeconfig is eksauth:index:getKubeconfig: the resource's outputs, with no memory of a last update.
func (a *awsAccess) getKubeconfig(ctx context.Context, args values[kubeconfigArgs]) (result values[kubeconfigOutputs], err error) {
	in, faults := a.settle(decode[kubeconfigInputs](args.raw))
	for _, fault := range args.malformed {
		if !in.isMalformed(fault.Path) { // An input that only the resource has.
			faults = append(faults, fault)
		}
	}
	if len(faults) > 0 {
		return result, invalid(faults)
	}
	warnOfRegion(ctx, in)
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
