package eksapi

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
)

// AccessEntry maps one IAM principal to a Kubernetes user.
type AccessEntry struct {
	PrincipalARN string
	// Type is STANDARD for people and tools, and names a kind of node otherwise.
	Type     string
	Username string
	Groups   []string
}

// AccessPolicy is an EKS access policy associated with an entry.
type AccessPolicy struct {
	ARN string
	// Namespaces limits the policy. It is empty for one that covers the whole cluster.
	Namespaces []string
}

// Principals returns the ARN of every principal that has an access entry in the cluster.
func (e *EKS) Principals(ctx context.Context, name string) ([]string, error) {
	return list(ctx, e, "ListAccessEntries", name, eks.NewListAccessEntriesPaginator(e.client, &eks.ListAccessEntriesInput{ClusterName: &name}),
		func(page *eks.ListAccessEntriesOutput) ([]string, *string) { return page.AccessEntries, page.NextToken })
}

// AccessEntry returns the entry of a principal, spelled as Principals spells it.
func (e *EKS) AccessEntry(ctx context.Context, name, principal string) (AccessEntry, error) {
	return call(ctx, e, "DescribeAccessEntry", name, func() (AccessEntry, error) {
		out, err := e.client.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &name, PrincipalArn: &principal})
		if err != nil || out.AccessEntry == nil {
			return AccessEntry{}, cmp.Or(err, awscall.ErrEmptyAnswer)
		}
		return AccessEntry{
			PrincipalARN: aws.ToString(out.AccessEntry.PrincipalArn),
			Type:         aws.ToString(out.AccessEntry.Type),
			Username:     aws.ToString(out.AccessEntry.Username),
			Groups:       out.AccessEntry.KubernetesGroups,
		}, nil
	})
}

// AccessPolicies returns the policies associated with a principal's entry.
func (e *EKS) AccessPolicies(ctx context.Context, name, principal string) ([]AccessPolicy, error) {
	pages := eks.NewListAssociatedAccessPoliciesPaginator(e.client, &eks.ListAssociatedAccessPoliciesInput{ClusterName: &name, PrincipalArn: &principal})
	return list(ctx, e, "ListAssociatedAccessPolicies", name, pages, func(page *eks.ListAssociatedAccessPoliciesOutput) ([]AccessPolicy, *string) {
		policies := make([]AccessPolicy, len(page.AssociatedAccessPolicies))
		for i, p := range page.AssociatedAccessPolicies {
			policies[i].ARN = aws.ToString(p.PolicyArn)
			if p.AccessScope != nil && p.AccessScope.Type == types.AccessScopeTypeNamespace {
				policies[i].Namespaces = p.AccessScope.Namespaces
			}
		}
		return policies, page.NextToken
	})
}
