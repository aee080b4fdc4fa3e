package render

import (
	"net"
	"strings"
)

// Destination is what a kubeconfig shows of the cluster that it reaches.
type Destination struct {
	Entry Cluster
	// SignedName is the cluster name that its tokens are signed for, or "" if that is not known.
	SignedName string
}

// Sameness is what can be proved about two destinations.
type Sameness int

// Replacing a Kubernetes provider deletes its objects unless the new cluster is a different one, so callers must treat
// MaybeSameCluster as a danger too.
const (
	MaybeSameCluster Sameness = iota
	SameCluster
	DifferentClusters
)

// CompareClusters says whether two destinations are one cluster.
//
// They are the same if they have one address or share a CA certificate. Otherwise they are proved to differ by two
// different EKS hosts, or by different CAs together with different signed names. Another CA alone proves nothing: a
// gateway in front of a cluster has a CA of its own.
func CompareClusters(a, b Destination) Sameness {
	addressA, addressB := a.Entry.address(), b.Entry.address()
	first, _ := ParseEndpoint(addressA)
	second, _ := ParseEndpoint(addressB)
	bothAtEKS := first.eksName() != "" && second.eksName() != ""
	bothHaveCAs := a.Entry.CertificateAuthorityData != "" && b.Entry.CertificateAuthorityData != ""
	switch {
	case addressA != "" && addressA == addressB, SameEndpoint(addressA, addressB),
		bothAtEKS && first.eksName() == second.eksName(),
		bothHaveCAs && shareCertificate(a.Entry.CertificateAuthorityData, b.Entry.CertificateAuthorityData):
		return SameCluster
	case bothAtEKS, bothHaveCAs && a.SignedName != "" && b.SignedName != "" && a.SignedName != b.SignedName:
		return DifferentClusters
	case first.dnsName() != "" && first.dnsName() == second.dnsName():
		return SameCluster
	}
	return MaybeSameCluster
}

// IsAlias reports whether two endpoints, for clusters of one name, are best taken for two addresses of one cluster:
// just one of them is an EKS host, or both are hosts of one EKS cluster.
func IsAlias(a, b string) bool {
	first, _ := ParseEndpoint(a)
	second, _ := ParseEndpoint(b)
	if first.eksName() == "" || second.eksName() == "" {
		return first.eksName() != second.eksName()
	}
	return first.eksName() == second.eksName()
}

// address returns where the cluster is. Behind a tunnel, that is the EKS host that its certificate is checked against.
func (c Cluster) address() string {
	if RegionOfHost(c.TLSServerName) != "" {
		return c.TLSServerName
	}
	return c.Server
}

func shareCertificate(a, b string) bool {
	first, _ := ParseAuthority(a)
	second, _ := ParseAuthority(b)
	return a == b || first.Overlaps(second)
}

// eksName returns an EKS host up to its region, or "" for any other host. The domain is left out, since a cluster's
// IPv4 and dual-stack hosts can differ in that alone.
func (e Endpoint) eksName() string {
	region := e.Region()
	if region == "" {
		return ""
	}
	host := normalHost(e.Host)
	return host[:strings.LastIndex(host, region)] + region
}

// dnsName returns the host, or "" for an IP address or localhost, where each port can be a tunnel to another cluster.
func (e Endpoint) dnsName() string {
	if host := normalHost(e.Host); net.ParseIP(host) == nil && host != "localhost" {
		return host
	}
	return ""
}
