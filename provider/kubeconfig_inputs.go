package provider

import (
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// kubeconfigArgs is what the Kubeconfig resource and getKubeconfig both take.
type kubeconfigArgs struct {
	kubeconfig.Settings
	LookupRoleARN string `json:"lookupRoleArn"`
}

type kubeconfigInputs struct {
	kubeconfigArgs
	FollowCARotation bool `json:"followCaRotation"`
	WaitUntilReady   bool `json:"waitUntilReady"`
	lookupNotes
}

// lookupNotes are not the user's inputs. Check adds them, and they are never a change.
type lookupNotes struct {
	// LookedUpARN is the cluster that the look-up found.
	LookedUpARN string `json:"lookedUpArn"`
	// LookedUpCA is the CA that it found, when only Diff can tell whether that is a new one.
	LookedUpCA string `json:"lookedUpCa"`
}

const (
	lookedUpARN = "lookedUpArn"
	lookedUpCA  = "lookedUpCa"
	caData      = "certificateAuthorityData"
)

// settle does all that needs no call: it marks credentials secret, fills in the region, and finds
// every fault.
func (a *awsAccess) settle(in values[kubeconfigInputs]) (values[kubeconfigInputs], problem.Fields) {
	in, faults := withRegion(markCredentials(in, slices.Collect(in.raw.Keys())...), a.config())
	faults = append(faults, in.V.Faults()...)
	if in.V.LookupRoleARN != "" {
		_, err := awsname.ParseRole(in.V.LookupRoleARN)
		faults.AddError("lookupRoleArn", err)
	}
	if ref, err := awsname.ParseClusterRef(in.V.ClusterName); err == nil && ref.ARN == "" && needsLookup(in) && in.V.ChoosesCredentials() {
		faults.Add("clusterName", "cannot be looked up safely: wrapper or env chooses the credentials, so the account is not known here",
			"give the cluster's ARN as clusterName, or give endpoint and certificateAuthorityData", "systemTrust")
	}
	return in, in.faults(faults)
}

// warnOfRegion warns when the region is at odds with the endpoint's host. That can be meant: a
// cluster accepts tokens signed for any region of its partition.
func warnOfRegion(ctx context.Context, in values[kubeconfigInputs]) {
	endpoint, _ := kubeconfig.ParseEndpoint(in.V.Endpoint)
	if inHost := endpoint.Region(); inHost != "" && in.V.Region != "" && inHost != in.V.Region {
		if in.secret("endpoint") {
			inHost = "another region"
		}
		warn(ctx, "tokens will be signed for the region %s, but the endpoint's host names %s. "+
			"Unless that is meant, correct region or the cluster's ARN", in.V.Region, inHost)
	}
}
