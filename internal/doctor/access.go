package doctor

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// access is what the cluster's access entries grant the signer.
type access struct {
	// entry is nil if the signer has none.
	entry    *eksapi.AccessEntry
	policies []eksapi.AccessPolicy
	// unread is why no more than the entry's principal is known.
	unread error
}

func (e *exam) access() (access, error) {
	return e.seen.access.get(func() (access, error) {
		listed, err := e.listing()
		switch {
		case err != nil:
			return access{}, err
		case listed.elsewhere:
			return access{}, errors.New("the cluster that EKS has under this name is not this server")
		case listed.AuthenticationMode == eksapi.ModeConfigMap:
			return access{}, nil
		}
		who, err := e.signer()
		if err != nil {
			return access{}, fmt.Errorf("who signs is not known: %w", err)
		}
		ctx, cancel := e.requestContext()
		defer cancel()
		principals, err := listed.eks.Principals(ctx, listed.Name)
		i := slices.IndexFunc(principals, who.is)
		if i < 0 {
			return access{}, err
		}
		entry, err := listed.eks.AccessEntry(ctx, listed.Name, principals[i])
		entry.PrincipalARN = principals[i]
		granted := access{entry: &entry, unread: err}
		if err == nil {
			granted.policies, granted.unread = listed.eks.AccessPolicies(ctx, listed.Name, principals[i])
		}
		return granted, nil
	})
}

func (e *exam) checkAccessEntry() Check {
	if _, signed := e.claims(); !signed {
		return found(Skip, "the user does not sign in with an EKS token")
	}
	_, err := e.kubernetesUser()
	refused := errors.Is(err, apiserver.ErrUnauthorized)
	if err != nil {
		if _, explained := e.tokenFault(); explained || !refused {
			return found(Skip, "not checked, because authentication failed for another reason")
		}
	}
	granted, err := e.access()
	if errors.Is(err, eksapi.ErrDenied) {
		return found(Skip, "no IAM permission to look: %v", err).
			fix("allow eks:DescribeCluster, eks:ListAccessEntries, eks:DescribeAccessEntry and eks:ListAssociatedAccessPolicies")
	}
	if err != nil {
		return found(Skip, "the access entries could not be read: %v", err)
	}
	listed, _ := e.listing()
	check := e.withoutEntry(listed, refused)
	if granted.entry != nil {
		check = withEntry(listed, granted)
	}
	check.Detail = "authentication mode " + listed.AuthenticationMode + ": " + check.Detail
	return check
}

func (e *exam) withoutEntry(listed listing, refused bool) Check {
	const unknowable = "what the aws-auth ConfigMap maps cannot be known from EKS"
	who, err := e.signer()
	switch mode := listed.AuthenticationMode; {
	case mode == eksapi.ModeConfigMap && (!refused || err != nil):
		return found(Skip, "there are no access entries, and %s", unknowable)
	case mode == eksapi.ModeConfigMap:
		return found(Warn, "there are no access entries, and %s", unknowable).fix(
			"have an administrator map "+who.pathless()+" (with no path) in the ConfigMap:",
			"kubectl edit configmap aws-auth --namespace kube-system",
			"or set the cluster's accessConfig.authenticationMode to API_AND_CONFIG_MAP and "+grantFix(listed, who))
	case mode == eksapi.ModeBoth && !refused:
		return found(OK, "%s has no access entry yet gets in, so the ConfigMap must map it; %s", who, unknowable)
	case mode == eksapi.ModeBoth:
		return found(Warn, "%s has no access entry, which alone proves nothing: %s", who, unknowable).fix(grantFix(listed, who))
	case !refused:
		return found(Warn, "%s has no access entry, though the server still accepts it", who).fix(grantFix(listed, who))
	default:
		return found(Fail, "%s has no access entry", who).fix(grantFix(listed, who))
	}
}

func withEntry(listed listing, granted access) Check {
	entry := granted.entry
	check := found(OK, "%s has an access entry", entry.PrincipalARN)
	if len(entry.Groups) > 0 {
		check.Detail += ", in the groups " + strings.Join(entry.Groups, ", ")
	}
	var policies []string
	for _, policy := range granted.policies {
		scope := "the whole cluster"
		if len(policy.Namespaces) > 0 {
			scope = "namespaces " + strings.Join(policy.Namespaces, ", ")
		}
		policies = append(policies, fmt.Sprintf("%s (%s)", path.Base(policy.ARN), scope))
	}
	switch {
	case granted.unread != nil:
		check.Detail += fmt.Sprintf("; its policies could not be read: %v", granted.unread)
	case len(policies) > 0:
		check.Detail += ", with " + strings.Join(policies, ", ")
	case len(entry.Groups) == 0 && entry.Type == "STANDARD":
		return found(Warn, "%s but no policy and no group, so it may do only what RBAC grants to its user name", check.Detail).
			fix("associate a policy "+withPulumi, association(listed, fmt.Sprintf("%q", entry.PrincipalARN)))
	}
	return check
}

// The least of the standard policies is proposed, since the code is meant for pasting.
const withPulumi = "with Pulumi (AmazonEKSEditPolicy and AmazonEKSClusterAdminPolicy allow more):"

// grantFix is the Pulumi code that lets the principal in.
func grantFix(listed listing, who principal) string {
	var value string
	switch ref, err := arn.Parse(listed.ARN); {
	case who.role() == "":
		value = fmt.Sprintf("%q,", who.pathless())
	case err == nil && ref.AccountID != who.AccountID:
		value = fmt.Sprintf("%q, // add the role's path, if it has one", who.pathless())
	default:
		// An entry needs the role's path, which STS does not tell. An SSO role always has one.
		value = fmt.Sprintf("aws.iam.getRoleOutput({ name: %q }).arn, // %s, with its path", who.role(), who.pathless())
	}
	return fmt.Sprintf(`grant access %s
const entry = new aws.eks.AccessEntry("access", {
    clusterName: %q,
    principalArn: %s
});
%s`, withPulumi, listed.Name, value, association(listed, "entry.principalArn"))
}

func association(listed listing, principalValue string) string {
	ref, _ := arn.Parse(listed.ARN) // EKS made it.
	return fmt.Sprintf(`new aws.eks.AccessPolicyAssociation("access", {
    clusterName: %q,
    principalArn: %s,
    policyArn: "arn:%s:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
    accessScope: { type: "cluster" },
});`, listed.Name, principalValue, ref.Partition)
}

// pathless is the IAM ARN of the principal, but for a role's path.
func (p principal) pathless() string {
	if role := p.role(); role != "" {
		return fmt.Sprintf("arn:%s:iam::%s:role/%s", p.Partition, p.AccountID, role)
	}
	return p.String()
}
