package awstest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
)

// Cluster is an EKS cluster. Only Name is required.
type Cluster struct {
	Name string
	// Account and Region default to the package's. Only callers in that account and region see the cluster.
	Account, Region string
	// Endpoint and CA are left out of the answer when empty, as for a cluster that is being created.
	Endpoint string
	// CA is base64, or PEM for the stand-in to encode.
	CA string
	// Authorities are what the calls about CA rotation list. They do not change CA.
	Authorities []CertificateAuthority
	// Status defaults to ACTIVE, Version to 1.34 and AuthenticationMode to API.
	Status, Version, AuthenticationMode string
	OIDCIssuer                          string
	// PrivateOnly turns public access to the endpoint off. PublicAccessCIDRs defaults to everyone.
	PrivateOnly       bool
	PublicAccessCIDRs []string
	// OutpostID makes it a local cluster on an Outpost, with that id. OutpostEtcdInstanceType is set on the newer
	// kind, whose tokens are signed for the name.
	OutpostID, OutpostEtcdInstanceType string
	// ConnectorActivationCode makes it a cluster registered through the EKS Connector.
	ConnectorActivationCode string
	AccessEntries           []AccessEntry
}

// AccessEntry lets one principal into a cluster.
type AccessEntry struct {
	PrincipalARN string
	// Type defaults to STANDARD, and Username to the principal's ARN.
	Type, Username string
	Groups         []string
	Policies       []AccessPolicy
}

// AccessPolicy is a policy associated with an access entry.
type AccessPolicy struct {
	ARN string
	// Namespaces is its scope; none means the whole cluster.
	Namespaces []string
}

// ARN returns the cluster's ARN.
func (c Cluster) ARN() string {
	region := cmp.Or(c.Region, Region)
	return fmt.Sprintf("arn:%s:eks:%s:%s:cluster/%s", Partition(region), region, cmp.Or(c.Account, Account), c.Name)
}

// Partition returns the partition that a region is in.
func Partition(region string) string {
	for prefix, partition := range map[string]string{
		"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc",
		"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
	} {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}

// PutCluster makes a cluster, or replaces the one with that name, account and region, and returns its ARN.
func (s *Server) PutCluster(c Cluster) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clusters[c.ARN()] = c
	return c.ARN()
}

// DeleteCluster removes the cluster with that ARN.
func (s *Server) DeleteCluster(arn string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.clusters, arn)
}

func (c Cluster) describe() object {
	out := object{
		"name": c.Name, "arn": c.ARN(), "status": cmp.Or(c.Status, "ACTIVE"),
	}
	if c.ConnectorActivationCode != "" {
		out["connectorConfig"] = object{"activationCode": c.ConnectorActivationCode, "provider": "OTHER"}
		return out
	}
	cidrs := c.PublicAccessCIDRs
	if cidrs == nil {
		cidrs = []string{"0.0.0.0/0"}
	}
	out["version"] = cmp.Or(c.Version, "1.34")
	out["accessConfig"] = object{"authenticationMode": cmp.Or(c.AuthenticationMode, "API")}
	out["resourcesVpcConfig"] = object{
		"endpointPublicAccess": !c.PrivateOnly, "endpointPrivateAccess": c.PrivateOnly, "publicAccessCidrs": cidrs,
	}
	out["certificateAuthority"] = object{}
	if ca := c.CA; ca != "" {
		if strings.Contains(ca, "-----BEGIN") {
			ca = base64.StdEncoding.EncodeToString([]byte(ca))
		}
		out["certificateAuthority"] = object{"data": ca}
	}
	if c.Endpoint != "" {
		out["endpoint"] = c.Endpoint
	}
	if c.OIDCIssuer != "" {
		out["identity"] = object{"oidc": object{"issuer": c.OIDCIssuer}}
	}
	if c.OutpostID != "" {
		outpost := object{"outpostArns": []string{"arn:aws:outposts:" + Region + ":" + Account + ":outpost/op-0a1b2c"}}
		if c.OutpostEtcdInstanceType != "" {
			outpost["etcdInstanceType"] = c.OutpostEtcdInstanceType
		}
		out["id"], out["outpostConfig"] = c.OutpostID, outpost
	}
	return out
}
