package doctor

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

func checkAuthentication(p *probe.Probe) Check {
	user, err := p.KubernetesUser()
	unreached, silent := errors.AsType[*apiserver.ReachError](err)
	switch {
	case errors.Is(err, probe.ErrOIDCProvider):
		return found(Skip, "%v", p.UserError(err))
	case err == nil:
		return signedIn(p, user)
	case silent:
		return found(Fail, "with a token, %s", symptom(p, unreached)).because("the server does not answer a request with a token").
			fix("the server may be unable to check tokens: look at the cluster's health, and try again")
	case errors.Is(err, apiserver.ErrAnonymous):
		return found(Fail, "%v", err).fix("make sure that any proxy in front of the cluster passes on the Authorization header")
	case !errors.Is(err, apiserver.ErrUnauthorized):
		return found(Fail, "%v", err).fix("check that the server is the cluster's API server and is healthy, and try again")
	}
	check, explained := tokenFault(p)
	if !explained {
		check = unknownSigner(p)
	}
	check.Detail = fmt.Sprintf("%v: %s", err, check.Detail)
	return check
}

func signedIn(p *probe.Probe, user apiserver.User) Check {
	check := found(OK, "the server accepts the token, but will not say as whom")
	if user.Username != "" {
		check = found(OK, "Kubernetes user %s", user.Username)
	}
	if len(user.Groups) > 0 {
		check.Detail += ", in the groups " + strings.Join(user.Groups, ", ")
	}
	if p.User.Value.As == "" {
		return check
	}
	if err := p.Impersonate(); err != nil {
		return found(Fail, "%s cannot impersonate %s: %v", check.Detail, p.User.Value.As, err).
			fix("grant it the impersonate verb with RBAC, or remove `as` from the user entry")
	}
	check.Detail += ", who may impersonate " + p.User.Value.As
	return check
}

// tokenFault finds what would make the cluster refuse the token, whoever signed it.
func tokenFault(p *probe.Probe) (Check, bool) {
	credential, _ := p.Credential()
	claims, signed := p.Claims()
	if !signed && !p.ForEKS() {
		return found(Fail, "the server does not know the credential").fix("get a new one from whoever issued it"), true
	}
	if !signed {
		return found(Fail, "the credential is not an EKS token, and the server does not know it").
			fix("get a new one from whoever issued it, or sign in as an IAM identity with eksauth update-kubeconfig"), true
	}
	expected := p.ExpectedName()
	_, err := p.Principal()
	refusal, refused := errors.AsType[*probe.STSRefusal](err)
	switch {
	case p.Program.NameInToken() != "" && expected != "" && p.Program.NameInToken() != expected:
		return found(Fail, "the token is signed for the cluster name %q, but this server is %q", p.Program.NameInToken(), expected).
			because("the token is signed for another cluster name").advise(fix.SignForName(p, expected)), true
	case !p.NamesPublicSTS():
		return found(Fail, "the token is signed for %s, and a cluster accepts only AWS's public STS hosts", claims.Host).
			advise(fix.OrSwitchToEksauth(p, "keep AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_STS and endpoint_url from the token program")), true
	case time.Now().After(claims.Expires()):
		return found(Fail, "the token was signed %s ago, and lasts 15 minutes", time.Since(claims.SignedAt).Round(time.Second)).
			fix("clear the cache of the program that hands it out"), true
	case len(credential.Token) > bearer.MaxBytes:
		return found(Fail, "the token is %d bytes long, and a cluster reads at most %d", len(credential.Token), bearer.MaxBytes).
			fix("make the session smaller, with fewer session tags or session policies"), true
	case refused && refusal.AboutTime():
		return found(Fail, "STS says that the token's date is wrong").advise(fix.SetClock()), true
	case refused && refusal.AboutSignature():
		return found(Fail, "the token is not signed for the cluster name %q: it is for another cluster, or the secret key is wrong", expected).
			advise(fix.SignForName(p, expected)), true
	}
	return Check{}, false
}

// unknownSigner explains the refusal of a token that nothing is wrong with.
func unknownSigner(p *probe.Probe) Check {
	const (
		noEntry     = "the signer has no access entry"
		createEntry = "create the aws.eks.AccessEntry that the access-entry check shows, or sign as an identity that has one"
	)
	who := "the signer"
	if principal, err := p.Principal(); err == nil {
		who = principal.String()
	}
	granted, err := p.Access()
	undecided := found(Fail, "either the cluster does not know %s, or the token is signed for another cluster's name", who).
		because("the cluster refuses the token, and its access entries could not be read")
	switch listed, lookUpErr := p.Listing(); {
	case err != nil && !listed.Elsewhere && p.Source.FromResource:
		undecided.Detail += fmt.Sprintf("; the access entries could not be read: %v", whyUnknown(err))
		return undecided.fix(fix.AdmitSigner(p))
	case errors.Is(lookUpErr, eksapi.ErrNotFound):
		return found(Fail, "with these credentials %v", lookUpErr).because("the cluster refuses the token, and EKS does not show the cluster").
			fix("check the cluster name in the exec block (case matters), and that " + who + " is the identity you mean and has an access entry. " +
				"If the cluster is in another account, name a profile of that account with --lookup-profile")
	case listed.Elsewhere:
		return found(Fail, "this server is not the cluster that EKS has as %s", listed.ARN).fix("see the endpoint check")
	case probe.Unanswered(err):
		undecided.Detail += fmt.Sprintf("; which of the two is not known, since %v", whyUnknown(err))
		return undecided.because("the cluster refuses the token, and AWS did not answer").fix(fix.ReachAWS)
	case err != nil:
		return undecided.fix("check the cluster name in the exec block. To learn whether an access entry is missing, see the access-entry check")
	case granted.Entry != nil:
		return found(Fail, "yet %s has an access entry", who).because("the cluster refuses a signer that has an access entry").
			fix("a new entry takes some seconds to apply. If the role or user was deleted and made again, so must its entry be")
	case listed.AuthenticationMode == eksapi.ModeConfigMap:
		return found(Fail, "the aws-auth ConfigMap does not seem to map %s", who).because("the aws-auth ConfigMap does not seem to map the signer").
			fix("map it there or move to access entries, as the access-entry check shows")
	case listed.AuthenticationMode == eksapi.ModeBoth:
		return found(Fail, "%s has no access entry, and the aws-auth ConfigMap does not seem to map it", who).because(noEntry).fix(createEntry)
	default:
		return found(Fail, "%s has no access entry", who).because(noEntry).fix(createEntry)
	}
}
