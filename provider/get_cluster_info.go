package provider

import (
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

type clusterInfoArgs struct {
	ClusterName string                `json:"clusterName"`
	Region      string                `json:"region"`
	Profile     string                `json:"profile"`
	RoleARN     string                `json:"roleArn"`
	AssumeRoles []identity.AssumeRole `json:"assumeRoles"`
}

type clusterInfoResult struct {
	ARN                 string   `json:"arn"`
	Status              string   `json:"status"`
	Version             string   `json:"version"`
	AuthenticationMode  string   `json:"authenticationMode"`
	OIDCIssuer          string   `json:"oidcIssuer"`
	OIDCIssuerDualStack string   `json:"oidcIssuerDualStack"`
	KubectlVersions     []string `json:"kubectlVersions"`
}

// getClusterInfo is eksauth:index:getClusterInfo.
func (a *awsAccess) getClusterInfo(ctx context.Context, args values[clusterInfoArgs]) (result values[clusterInfoResult], err error) {
	args, faults := withRegion(args, a.config())
	target := authenticator.Target{ClusterName: args.V.ClusterName, Region: args.V.Region}
	who := identity.Identity{Profile: args.V.Profile, RoleARN: args.V.RoleARN, AssumeRoles: args.V.AssumeRoles}
	if faults = args.faults(slices.Concat(faults, target.Faults(), who.Faults())); len(faults) > 0 {
		return result, invalid(faults)
	}
	if err := a.checkFirstLookup(target.ClusterName, who); err != nil {
		return result, err
	}
	info, err := a.describe(ctx, clusterQuery{cluster: target.Name(), region: target.Region, who: who})
	if err != nil {
		return result, err
	}
	if err := checkAccount(target.ClusterName, info.ARN, ""); err != nil {
		return result, err
	}
	// EKS knows no version, mode or issuer for a cluster that it does not run.
	if info.Connector {
		return result, info.Reachable()
	}
	release, err := apiserver.ParseRelease(info.Version)
	if err != nil {
		return result, err
	}
	return encode(clusterInfoResult{
		ARN:                 info.ARN,
		Status:              info.Status,
		Version:             info.Version,
		AuthenticationMode:  info.AuthenticationMode,
		OIDCIssuer:          info.OIDCIssuer,
		OIDCIssuerDualStack: info.DualStackIssuer(),
		KubectlVersions:     apiserver.KubectlSpan(release).All(),
	}), nil
}
