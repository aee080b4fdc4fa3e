package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// kubeconfigArgs is what the Kubeconfig resource and getKubeconfig both take.
type kubeconfigArgs struct {
	render.Settings
	LookupRoleARN          string `json:"lookupRoleArn"`
	ClusterIdentifierInUse bool   `json:"clusterIdentifierInUse"`
}

type kubeconfigInputs struct {
	kubeconfigArgs
	FollowCARotation bool `json:"followCaRotation"`
	WaitUntilReady   bool `json:"waitUntilReady"`
	CheckSignIn      bool `json:"checkSignIn"`
	// Resolved is set by Check, not by the program. See resolvedKey.
	Resolved resolvedValues `json:"_resolved"`
}

const (
	caData          = "certificateAuthorityData"
	identifierInUse = "clusterIdentifierInUse"
)

// checkOffline is the part of Check that makes no call. It marks credentials as secret, fills in the region, and lists
// every fault in the inputs.
func (a *awsAccess) checkOffline(in values[kubeconfigInputs]) (values[kubeconfigInputs], problem.Fields) {
	in, faults := withRegion(markAllCredentials(programInputs(in)), a.config())
	faults = append(faults, in.V.Faults()...)
	if in.V.LookupRoleARN != "" {
		_, err := awsname.ParseRole(in.V.LookupRoleARN)
		faults.AddError("lookupRoleArn", err)
	}
	if isPlainName(in.V.ClusterName) && needsLookup(in) && in.V.Signer().ChoosesCredentials() {
		faults.Add("clusterName", "cannot be looked up safely: wrapper or env chooses the credentials, so the account is not known here",
			"give the cluster's ARN as clusterName, or give endpoint and certificateAuthorityData", "systemTrust")
	}
	faults = in.faults(faults)
	for i, fault := range faults {
		switch {
		case fault.Path == caData && in.raw.Get(caData).IsMap():
			faults[i].Cause, faults[i].Fix = "must be text", "pass its .data, as in cluster.certificateAuthority.data"
		case fault.Path == "namespace":
			faults[i].Fix = "set the namespace on the Kubernetes provider"
		}
	}
	return in, faults
}

// warnOfInputs warns of inputs that are valid, but are probably a mistake.
func warnOfInputs(ctx context.Context, in values[kubeconfigInputs]) {
	warnOfRegion(ctx, in)
	warnOfSessionToken(ctx, in)
}

// warnOfRegion warns when the region does not match the endpoint's host, or a role's partition. Neither is an error: a
// cluster accepts tokens signed for any region of its partition, and the AWS SDK may not know a new region's partition.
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
	roles := map[string]string{"roleArn": in.V.RoleARN, "lookupRoleArn": in.V.LookupRoleARN}
	for i, role := range in.V.AssumeRoles {
		roles[identity.RolePath(i, "roleArn")] = role.RoleARN
	}
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		if role, err := awsname.ParseRole(roles[name]); err == nil && role.Partition != partitionOf(in.V.Region) {
			warn(ctx, "%s is in the partition %s, but the region %s is in %s. A role cannot be assumed from another partition, "+
				"so correct one of the two", name, role.Partition, in.V.Region, partitionOf(in.V.Region))
		}
	}
}
