// Package eksapi reads from the EKS API: clusters and their access entries. It changes nothing.
package eksapi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// EKS reads from the EKS API of one region, as one identity. It is safe for concurrent use.
type EKS struct {
	client *eks.Client
}

// NewEKS returns a client for a configuration from awscreds.LoadConfig.
func NewEKS(config aws.Config) *EKS { return &EKS{eks.NewFromConfig(config)} }

// Info is what EKS says of a cluster. It holds no secret: a connector's activation code is left out.
type Info struct {
	Name, ARN string
	// Endpoint and CertificateAuthorityData (base64) are empty until the cluster is first active.
	Endpoint, CertificateAuthorityData string
	// OutpostClusterID is set only when a token must be signed for it in place of Name.
	OutpostClusterID string
	Status           string
	// Version is the Kubernetes version, such as "1.34".
	Version string
	// AuthenticationMode is ModeAPI, ModeBoth or ModeConfigMap.
	AuthenticationMode string
	OIDCIssuer         string
	// Connector marks a cluster that runs elsewhere and is only registered with EKS.
	Connector bool
	// PrivateOnly marks an endpoint that can be reached from inside its VPC alone.
	PrivateOnly bool
	// PublicAccessCIDRs are the networks that may use the public endpoint.
	PublicAccessCIDRs []string
}

// The ways in which a cluster maps IAM principals to Kubernetes users.
const (
	ModeAPI       = string(types.AuthenticationModeApi)
	ModeBoth      = string(types.AuthenticationModeApiAndConfigMap)
	ModeConfigMap = string(types.AuthenticationModeConfigMap)
)

// Reachable returns nil if a kubeconfig can be written for the cluster, and else the reason why not.
func (i Info) Reachable() error {
	switch {
	case i.Connector:
		return problem.New(
			fmt.Sprintf("cluster %q is registered through the EKS Connector, so EKS has no endpoint for it", i.Name),
			"use the kubeconfig from the platform that runs the cluster")
	case i.Endpoint != "" && i.CertificateAuthorityData != "":
		return nil
	case i.Status == string(types.ClusterStatusFailed) || i.Status == string(types.ClusterStatusDeleting):
		return problem.New(
			fmt.Sprintf("cluster %q has no endpoint: its status is %s", i.Name, i.Status),
			"create the cluster again, or name another one")
	default:
		return problem.New(
			fmt.Sprintf("cluster %q has no endpoint yet: its status is %s", i.Name, i.Status),
			"try again once the cluster is ACTIVE")
	}
}

// CheckUsable takes the clusters that the AWS CLI writes a context for.
func (i Info) CheckUsable() error {
	if err := i.Reachable(); err != nil {
		return err
	}
	if !i.Running() {
		return problem.New(fmt.Sprintf("cluster %q has the status %s", i.Name, i.Status), "only an ACTIVE or UPDATING cluster can be added")
	}
	if ref, _ := awsname.ParseClusterRef(i.ARN); ref.ARN == "" {
		return problem.New(fmt.Sprintf("the answer for cluster %q has no valid ARN", i.Name), "check --endpoint-url, AWS_ENDPOINT_URL and any proxy")
	}
	return nil
}

// Running reports whether the status is one in which the API server is up.
func (i Info) Running() bool {
	return i.Status == string(types.ClusterStatusActive) || i.Status == string(types.ClusterStatusUpdating)
}

// DualStackIssuer returns the OIDC issuer on its dual-stack host, or "" where none is known.
func (i Info) DualStackIssuer() string {
	if strings.HasPrefix(i.OIDCIssuer, "https://oidc-eks.") {
		return i.OIDCIssuer
	}
	rest, ok := strings.CutPrefix(i.OIDCIssuer, "https://oidc.eks.")
	host, path, _ := strings.Cut(rest, "/")
	region, domain, _ := strings.Cut(host, ".")
	dualStack := map[string]string{"amazonaws.com": "api.aws", "amazonaws.com.cn": "api.amazonwebservices.com.cn"}[domain]
	if !ok || dualStack == "" {
		return ""
	}
	return "https://oidc-eks." + region + "." + dualStack + "/" + path
}

// Describe looks up a cluster by name. A cluster with no endpoint is not an error: see Info.Reachable.
func (e *EKS) Describe(ctx context.Context, name string) (Info, error) {
	return call(ctx, e, "DescribeCluster", name, func() (Info, error) {
		out, err := e.client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
		if err != nil || out.Cluster == nil {
			return Info{}, cmp.Or(err, awscall.ErrEmptyAnswer)
		}
		return newInfo(out.Cluster), nil
	})
}

// DescribeAll describes the clusters, several at a time, and returns each one's result in the order
// of names. It calls done, concurrently, as each look-up ends. If EKS stops answering, the rest fail with one error.
func (e *EKS) DescribeAll(ctx context.Context, names []string, done func()) ([]Info, []error) {
	infos, indexes := make([]Info, len(names)), make([]int, len(names))
	for i := range indexes {
		indexes[i] = i
	}
	to := func(int) awscall.Destination {
		return awscall.Destination{Endpoint: "EKS in " + e.client.Options().Region}
	}
	return infos, awscall.Each(ctx, indexes, to, func(ctx context.Context, i int) (err error) {
		infos[i], err = e.Describe(ctx, names[i])
		return err
	}, func(int, int) { done() })
}

func newInfo(c *types.Cluster) Info {
	info := Info{
		Name:      aws.ToString(c.Name),
		ARN:       aws.ToString(c.Arn),
		Endpoint:  aws.ToString(c.Endpoint),
		Status:    string(c.Status),
		Version:   aws.ToString(c.Version),
		Connector: c.ConnectorConfig != nil,
		// Clusters older than access entries may report no mode.
		AuthenticationMode: ModeConfigMap,
	}
	if c.CertificateAuthority != nil {
		info.CertificateAuthorityData = aws.ToString(c.CertificateAuthority.Data)
	}
	// Local Outposts clusters verify tokens against their ID, but for those with an etcd instance type.
	if c.OutpostConfig != nil && aws.ToString(c.OutpostConfig.EtcdInstanceType) == "" {
		info.OutpostClusterID = aws.ToString(c.Id)
	}
	if c.AccessConfig != nil && c.AccessConfig.AuthenticationMode != "" {
		info.AuthenticationMode = string(c.AccessConfig.AuthenticationMode)
	}
	if c.Identity != nil && c.Identity.Oidc != nil {
		info.OIDCIssuer = aws.ToString(c.Identity.Oidc.Issuer)
	}
	if vpc := c.ResourcesVpcConfig; vpc != nil {
		info.PrivateOnly = vpc.EndpointPrivateAccess && !vpc.EndpointPublicAccess
		info.PublicAccessCIDRs = vpc.PublicAccessCidrs
	}
	return info
}

// List returns the names of the region's clusters. Connector clusters are not among them.
func (e *EKS) List(ctx context.Context) ([]string, error) {
	return list(ctx, e, "ListClusters", "", eks.NewListClustersPaginator(e.client, &eks.ListClustersInput{}),
		func(page *eks.ListClustersOutput) ([]string, *string) { return page.Clusters, page.NextToken })
}
