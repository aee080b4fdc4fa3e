package provider

import (
	"context"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

const useConnectVia = "to reach the same cluster at another address, give endpoint as it was and put the new address in connectVia"

// moves reports whether the inputs have another endpoint than the last update, or one that is not known yet.
func moves(in values[kubeconfigInputs], last lastUpdate) bool {
	return last.Endpoint != "" && !render.SameEndpoint(in.V.Endpoint, last.Endpoint)
}

// checkMove refuses a new endpoint that is only another address of the same cluster, and warns of one that may be.
// An endpoint or a signed name that is not known yet is judged in the update.
func checkMove(ctx context.Context, urn string, in values[kubeconfigInputs], last lastUpdate) (faults problem.Fields) {
	if !moves(in, last) || in.V.Endpoint == "" {
		return nil
	}
	from, to := destinationOf(last.rendered), destinationOf(in)
	switch {
	case from.SignedName == to.SignedName && render.IsAlias(last.Endpoint, in.V.Endpoint):
		faults.Add("endpoint", "looks like another address of the same cluster. Pulumi would replace the Kubernetes provider, even one with "+
			"clusterIdentifier, and that deletes everything the provider has deployed from the live cluster",
			useConnectVia+". If it really is another cluster, force the move with a new resource name, or with: "+
				shell.Command("pulumi", "up", "--replace", urn).String())
	case render.CompareClusters(from, to) != render.DifferentClusters:
		warn(ctx, "the endpoint changes, and nothing proves that this is another cluster. If it is the same one, Pulumi deletes "+
			"everything the Kubernetes provider has deployed, even with clusterIdentifier; %s", useConnectVia)
	}
	return faults
}

func destinationOf(in values[kubeconfigInputs]) render.Destination {
	destination := render.Destination{Entry: in.V.Entry()}
	if !in.unknown("clusterName", "outpostClusterId") {
		destination.SignedName = in.V.SignedName()
	}
	return destination
}
