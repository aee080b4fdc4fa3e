package provider

import (
	"context"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// kubeconfigArgs is what the Kubeconfig resource and getKubeconfig both take.
type kubeconfigArgs struct {
	render.Settings
	LookupRoleARN string `json:"lookupRoleArn"`
}

type kubeconfigInputs struct {
	kubeconfigArgs
	FollowCARotation bool `json:"followCaRotation"`
	WaitUntilReady   bool `json:"waitUntilReady"`
	CheckSignIn      bool `json:"checkSignIn"`
	// Resolved is not the program's: see resolvedKey.
	Resolved resolvedValues `json:"_resolved"`
}

const caData = "certificateAuthorityData"

// settle does all that needs no call: it marks credentials secret, fills in the region, and finds
// every fault.
func (a *awsAccess) settle(in values[kubeconfigInputs]) (values[kubeconfigInputs], problem.Fields) {
	in, faults := withRegion(markAllCredentials(programInputs(in)), a.config())
	faults = append(faults, in.V.Faults()...)
	if in.V.LookupRoleARN != "" {
		_, err := awsname.ParseRole(in.V.LookupRoleARN)
		faults.AddError("lookupRoleArn", err)
	}
	if ref, err := awsname.ParseClusterRef(in.V.ClusterName); err == nil && ref.ARN == "" && needsLookup(in) && in.V.ChoosesCredentials() {
		faults.Add("clusterName", "cannot be looked up safely: wrapper or env chooses the credentials, so the account is not known here",
			"give the cluster's ARN as clusterName, or give endpoint and certificateAuthorityData", "systemTrust")
	}
	faults = in.faults(faults)
	for i, fault := range faults {
		if fault.Path == caData && in.raw.Get(caData).IsMap() {
			faults[i].Cause, faults[i].Fix = "is an object", "pass its .data, as in cluster.certificateAuthority.data"
		}
	}
	return in, faults
}

// warnOfRegion warns when the region is at odds with the endpoint's host or a role. The first can be meant: a cluster
// accepts tokens signed for any region of its partition. The second rests on the AWS SDK knowing the region.
func warnOfRegion(ctx context.Context, in values[kubeconfigInputs]) {
	if in.V.Region == "" {
		return
	}
	if inHost := render.RegionOfHost(in.V.Endpoint); inHost != "" && inHost != in.V.Region {
		if in.secret("endpoint") {
			inHost = "another region"
		}
		warn(ctx, "tokens will be signed for the region %s, but the endpoint's host names %s. "+
			"Unless that is meant, correct region or the cluster's ARN", in.V.Region, inHost)
	}
	for _, name := range []string{"roleArn", "lookupRoleArn"} {
		if role, err := awsname.ParseRole(in.text(name)); err == nil && role.Partition != partitionOf(in.V.Region) {
			warn(ctx, "%s is in the partition %s, but the region %s is in %s. A role cannot be assumed from another partition, "+
				"so correct one of the two", name, role.Partition, in.V.Region, partitionOf(in.V.Region))
		}
	}
}
