package doctor

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func checkAccessEntry(p *probe.Probe) Check {
	if _, signed := p.Claims(); !signed {
		return found(Skip, "the user does not sign in with an EKS token")
	}
	_, err := p.KubernetesUser()
	refused := errors.Is(err, apiserver.ErrUnauthorized)
	if err != nil {
		if _, explained := tokenFault(p); explained || !refused {
			return found(Skip, "not checked, because authentication failed for another reason")
		}
	}
	granted, err := p.Access()
	if err != nil {
		return entriesUnread(p, err, refused)
	}
	listed, _ := p.Listing()
	check := withoutEntry(p, listed, refused)
	if granted.Entry != nil {
		check = withEntry(listed, granted)
	}
	check.Detail = "authentication mode " + listed.AuthenticationMode + ": " + check.Detail
	return check
}

// entriesUnread says why the access entries are not known. That is a warning only if the user named a profile to read them with.
func entriesUnread(p *probe.Probe, err error, refused bool) Check {
	check := found(Skip, "the access entries could not be read: %v", whyUnknown(err)).because("the access entries could not be read")
	if p.Options.LookupProfile != "" {
		check.Status = Warn
	}
	switch hint := problem.Hint(err); {
	case probe.Unanswered(err):
		return check.fix(fix.ReachAWS)
	case errors.Is(err, eksapi.ErrDenied):
		check.Detail = fmt.Sprintf("no IAM permission to look: %v", err)
	case p.Options.LookupProfile != "" && hint != "": // such as its ended login
		return check.fix(hint)
	case p.Options.LookupProfile == "" && !refused:
		return check
	}
	return check.advise(fix.LookAsAnother(p))
}

func withoutEntry(p *probe.Probe, listed probe.Listing, refused bool) Check {
	const unknowable = "what the aws-auth ConfigMap maps cannot be known from EKS"
	who, err := p.Principal()
	switch mode := listed.AuthenticationMode; {
	case mode == eksapi.ModeConfigMap && (!refused || err != nil):
		return found(Skip, "there are no access entries, and %s", unknowable)
	case mode == eksapi.ModeConfigMap:
		return found(Warn, "there are no access entries, and %s", unknowable).advise(
			fix.Say("have an administrator map " + who.Pathless() + " (with no path) in the ConfigMap:\nkubectl edit configmap aws-auth --namespace kube-system").
				Then(fix.GrantAccess(listed, who).After("or set the cluster's accessConfig.authenticationMode to API_AND_CONFIG_MAP and ")))
	case mode == eksapi.ModeBoth && !refused:
		return found(OK, "%s has no access entry yet gets in, so the ConfigMap must map it; %s", who, unknowable)
	case mode == eksapi.ModeBoth:
		return found(Warn, "%s has no access entry, which alone proves nothing: %s", who, unknowable).advise(fix.GrantAccess(listed, who))
	case !refused:
		return found(Warn, "%s has no access entry, though the server still accepts it", who).because("the signer has no access entry").advise(fix.GrantAccess(listed, who))
	default:
		return found(Fail, "%s has no access entry", who).advise(fix.GrantAccess(listed, who))
	}
}

func withEntry(listed probe.Listing, granted probe.Access) Check {
	entry := granted.Entry
	check := found(OK, "%s has an access entry", entry.PrincipalARN)
	if len(entry.Groups) > 0 {
		check.Detail += ", in the groups " + strings.Join(entry.Groups, ", ")
	}
	var policies []string
	for _, policy := range granted.Policies {
		scope := "the whole cluster"
		if len(policy.Namespaces) > 0 {
			scope = "namespaces " + strings.Join(policy.Namespaces, ", ")
		}
		policies = append(policies, fmt.Sprintf("%s (%s)", path.Base(policy.ARN), scope))
	}
	switch {
	case granted.Unread != nil:
		check.Detail += fmt.Sprintf("; its policies could not be read: %v", granted.Unread)
	case len(policies) > 0:
		check.Detail += ", with " + strings.Join(policies, ", ")
	case len(entry.Groups) == 0 && entry.Type == "STANDARD":
		return found(Warn, "%s but no policy and no group, so it may do only what RBAC grants to its user name", check.Detail).
			because("the signer's access entry has no policy and no group").advise(fix.AssociatePolicy(listed, entry.PrincipalARN))
	}
	return check
}
