package kubeconfig

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
)

// IsEKS reports whether anything in a context's entries points to EKS: a host, an ARN as a name, or the way to sign in.
func (s Selection) IsEKS() bool {
	return cmp.Or(s.Cluster.Value.HostRegion(), awsname.ClusterRegion(s.Cluster.Name), awsname.ClusterRegion(s.Context.Name)) != "" ||
		s.User.Value.SignsForEKS()
}

// SignsForEKS reports whether the user has an EKS token, or an exec block that seems to get one.
func (u User) SignsForEKS() bool {
	if u.Exec != nil {
		if _, err := authenticator.ParseExec(*u.Exec); !errors.Is(err, authenticator.ErrNotEKS) {
			return true
		}
	}
	return strings.HasPrefix(u.Token, token.Prefix)
}

// HostRegion returns the region in the entry's server or, behind a tunnel, in its TLS name. It is "" if neither is an EKS host.
func (c Cluster) HostRegion() string {
	return cmp.Or(RegionOfHost(c.Server), RegionOfHost(c.TLSServerName))
}

// RegionOfHost returns the region in an address at an EKS host, or "" for any other text.
func RegionOfHost(address string) string {
	endpoint, _ := ParseEndpoint(address)
	return endpoint.Region()
}
