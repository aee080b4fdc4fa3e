package fix

import (
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// The least of the standard policies is proposed, since the code is meant for pasting.
const withPulumi = "with Pulumi (AmazonEKSEditPolicy and AmazonEKSClusterAdminPolicy allow more):"

// GrantAccess is the Pulumi code that lets the principal in.
func GrantAccess(listed probe.Listing, who probe.Principal) Advice {
	var value string
	switch ref, err := arn.Parse(listed.ARN); {
	case who.Role() == "":
		value = fmt.Sprintf("%q,", who.Pathless())
	case err == nil && ref.AccountID != who.AccountID:
		value = fmt.Sprintf("%q, // add the role's path, if it has one", who.Pathless())
	default:
		// An entry needs the role's path, which STS does not tell. An SSO role always has one.
		value = fmt.Sprintf("aws.iam.getRoleOutput({ name: %q }).arn,", who.Role())
	}
	return Say(fmt.Sprintf(`grant access %s
const entry = new aws.eks.AccessEntry("access", {
    clusterName: %q,
    principalArn: %s
});
%s`, withPulumi, listed.Name, value, association(listed, "entry.principalArn")))
}

func association(listed probe.Listing, principalValue string) string {
	ref, _ := arn.Parse(listed.ARN) // EKS made it.
	return fmt.Sprintf(`new aws.eks.AccessPolicyAssociation("access", {
    clusterName: %q,
    principalArn: %s,
    policyArn: "arn:%s:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
    accessScope: { type: "cluster" },
});`, listed.Name, principalValue, ref.Partition)
}

// AssociatePolicy is the Pulumi code that gives an existing access entry a policy.
func AssociatePolicy(listed probe.Listing, principalARN string) Advice {
	return Say("associate a policy " + withPulumi + "\n" + association(listed, strconv.Quote(principalARN)))
}

// AdmitSigner answers a cluster that refuses a Kubeconfig resource, when EKS will not say why.
func AdmitSigner(p *probe.Probe) string {
	who := "the signer"
	if principal, known := p.KnownPrincipal(); known {
		who = principal.Pathless()
	}
	return "give " + who + " an aws.eks.AccessEntry in this cluster, or set the Kubeconfig's profile or roleArn to an identity that has one. " +
		"If it has one already, check the Kubeconfig's clusterName, in which case matters"
}

// LookAsAnother answers an identity that cannot read the cluster's access entries.
func LookAsAnother(p *probe.Probe) Advice {
	const allow = "allow eks:DescribeCluster, eks:ListAccessEntries, eks:DescribeAccessEntry and eks:ListAssociatedAccessPolicies"
	if p.Options.LookupProfile != "" {
		return Say(fmt.Sprintf("%s for the profile %q, or name another profile of the cluster's account", allow, p.Options.LookupProfile))
	}
	return Say(allow+", or read EKS as a profile of the cluster's account that may:", doctorCommand(p, p.Context.Name, "PROFILE"))
}
