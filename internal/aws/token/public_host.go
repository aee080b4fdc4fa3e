package token

import (
	"context"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
)

// IsPublicHost reports whether host is one of STS's public hosts for a region. A cluster sends a token to no other.
func IsPublicHost(ctx context.Context, host, region string) bool {
	if awsname.CheckRegion(region) != nil { // The region is part of the host.
		return false
	}
	for _, at := range []endpoint{
		{region: region}, {region: region, fips: true}, {region: region, dualStack: true}, {region: region, fips: true, dualStack: true},
		{region: "aws-global"},
	} {
		if public, err := at.host(ctx); err == nil && public == host {
			return true
		}
	}
	return false
}
