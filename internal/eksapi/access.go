package eksapi

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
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
	return pages(ctx, e, "ListAccessEntries", name, func(ctx context.Context, next *string, as func(*eks.Options)) ([]string, *string, error) {
		out, err := e.client.ListAccessEntries(ctx, &eks.ListAccessEntriesInput{ClusterName: &name, NextToken: next}, as)
		if err != nil {
			return nil, nil, err
		}
		return out.AccessEntries, out.NextToken, nil
	})
}

// AccessEntry returns the entry of a principal, spelled as Principals spells it.
func (e *EKS) AccessEntry(ctx context.Context, name, principal string) (AccessEntry, error) {
	var entry AccessEntry
	err := e.call(ctx, "DescribeAccessEntry", name, func(ctx context.Context, as func(*eks.Options)) error {
		out, err := e.client.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &name, PrincipalArn: &principal}, as)
		if err != nil {
			return err
		}
		if out.AccessEntry == nil {
			return errIncomplete
		}
		entry = AccessEntry{
			PrincipalARN: aws.ToString(out.AccessEntry.PrincipalArn),
			Type:         aws.ToString(out.AccessEntry.Type),
			Username:     aws.ToString(out.AccessEntry.Username),
			Groups:       out.AccessEntry.KubernetesGroups,
		}
		return nil
	})
	return entry, err
}

// AccessPolicies returns the policies associated with a principal's entry.
func (e *EKS) AccessPolicies(ctx context.Context, name, principal string) ([]AccessPolicy, error) {
	return pages(ctx, e, "ListAssociatedAccessPolicies", name, func(ctx context.Context, next *string, as func(*eks.Options)) ([]AccessPolicy, *string, error) {
		out, err := e.client.ListAssociatedAccessPolicies(ctx,
			&eks.ListAssociatedAccessPoliciesInput{ClusterName: &name, PrincipalArn: &principal, NextToken: next}, as)
		if err != nil {
			return nil, nil, err
		}
		policies := make([]AccessPolicy, len(out.AssociatedAccessPolicies))
		for i, p := range out.AssociatedAccessPolicies {
			policies[i].ARN = aws.ToString(p.PolicyArn)
			if p.AccessScope != nil && p.AccessScope.Type == types.AccessScopeTypeNamespace {
				policies[i].Namespaces = p.AccessScope.Namespaces
			}
		}
		return policies, out.NextToken, nil
	})
}
