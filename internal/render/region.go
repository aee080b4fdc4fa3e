package render

import "cmp"

// HostRegion returns the region in the entry's server or, behind a tunnel, in its TLS name. It is "" if neither is an EKS host.
func (c Cluster) HostRegion() string {
	return cmp.Or(RegionOfHost(c.Server), RegionOfHost(c.TLSServerName))
}

// RegionOfHost returns the region in an address at an EKS host, or "" for any other text.
func RegionOfHost(address string) string {
	endpoint, _ := ParseEndpoint(address)
	return endpoint.Region()
}
