package render

import (
	"cmp"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
)

// ClusterRegion returns the region that a cluster is in, or "" if neither its name nor its entry tells. A name tells if
// it is an ARN, and that wins over the host.
func ClusterRegion(name string, entry Cluster) string {
	return cmp.Or(awsname.ClusterRegion(name), entry.HostRegion())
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
