package doctor

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// kubernetesUser signs in to the API server.
func (e *exam) kubernetesUser() (apiserver.User, error) {
	return e.seen.kubernetesUser.get(func() (apiserver.User, error) {
		credential, err := e.credential()
		if err == nil {
			_, err = e.greeting() // A server that is silent has then been waited for once, not twice.
		}
		if err != nil {
			return apiserver.User{}, err
		}
		ctx, cancel := e.requestContext()
		defer cancel()
		return e.server.WhoAmI(ctx, credential)
	})
}

func (e *exam) accepted() bool {
	_, err := e.kubernetesUser()
	return err == nil
}

func (e *exam) checkAuthentication() Check {
	user, err := e.kubernetesUser()
	unreached, silent := errors.AsType[*apiserver.ReachError](err)
	switch {
	case errors.Is(err, errOIDCProvider):
		return found(Skip, "%v", e.userError(err))
	case err == nil:
		return e.signedIn(user)
	case silent:
		return found(Fail, "with a token, %s", e.symptom(unreached)).fix("the server may be unable to check tokens: look at the cluster's health, and try again")
	case errors.Is(err, apiserver.ErrAnonymous):
		return found(Fail, "%v", err).fix("make sure that any proxy in front of the cluster passes on the Authorization header")
	case !errors.Is(err, apiserver.ErrUnauthorized):
		return found(Fail, "%v", err).fix("check that the server is the cluster's API server and is healthy, and try again")
	}
	check, explained := e.tokenFault()
	if !explained {
		check = e.unmapped()
	}
	check.Detail = fmt.Sprintf("%v: %s", err, check.Detail)
	return check
}

func (e *exam) signedIn(user apiserver.User) Check {
	check := found(OK, "the server accepts the token, but will not say as whom")
	if user.Username != "" {
		check = found(OK, "Kubernetes user %s", user.Username)
	}
	if len(user.Groups) > 0 {
		check.Detail += ", in the groups " + strings.Join(user.Groups, ", ")
	}
	if e.user.Value.As == "" {
		return check
	}
	ctx, cancel := e.requestContext()
	defer cancel()
	credential, _ := e.credential()
	if _, err := e.server.Impersonate(ctx, credential, e.user.Value); err != nil {
		return found(Fail, "%s cannot impersonate %s: %v", check.Detail, e.user.Value.As, err).
			fix("grant it the impersonate verb with RBAC, or remove `as` from the user entry")
	}
	check.Detail += ", who may impersonate " + e.user.Value.As
	return check
}

// tokenFault finds what would make the cluster refuse the token, whoever signed it.
func (e *exam) tokenFault() (Check, bool) {
	credential, _ := e.credential()
	claims, signed := e.claims()
	if !signed {
		return found(Fail, "the credential is not an EKS token, and the server does not know it").
			fix("get a new one from whoever issued it, or sign in as an IAM identity with eksauth update-kubeconfig"), true
	}
	expected := e.expectedName()
	_, err := e.signer()
	refusal, refused := errors.AsType[*stsRefusal](err)
	switch {
	case e.signing.name != "" && expected != "" && e.signing.name != expected:
		return found(Fail, "the token is signed for the cluster name %q, but this server is %q", e.signing.name, expected).fix(e.renameFix(expected)), true
	case !isPublicSTS(claims):
		return found(Fail, "the token is signed for %s, and a cluster accepts only AWS's public STS hosts", claims.Host).
			fix(e.orSwitchToEksauth("keep AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_STS and endpoint_url from the token program")), true
	case time.Now().After(claims.Expires()):
		return found(Fail, "the token was signed %s ago, and lasts 15 minutes", time.Since(claims.SignedAt).Round(time.Second)).
			fix("clear the cache of the program that hands it out"), true
	case len(credential.Token) > bearer.MaxBytes:
		return found(Fail, "the token is %d bytes long, and a cluster reads at most %d", len(credential.Token), bearer.MaxBytes).
			fix("make the session smaller, with fewer session tags or session policies"), true
	case refused && refusal.aboutTime():
		return found(Fail, "STS says that the token's date is wrong").fix(clockFix()), true
	case refused && refusal.aboutSignature():
		return found(Fail, "the token is not signed for the cluster name %q: it is for another cluster, or the secret key is wrong", expected).
			fix(e.renameFix(expected)), true
	}
	return Check{}, false
}

func (e *exam) renameFix(name string) string {
	if e.source.fromResource {
		return fmt.Sprintf("set the Kubeconfig's clusterName (or outpostClusterId) to %q", name)
	}
	if e.signing.name == "" {
		return fmt.Sprintf("have the token signed for %q", name)
	}
	return fmt.Sprintf("change %q to %q in the args of the user entry %q in %s, or %s", e.signing.name, name, e.user.Name, e.user.Path, e.refreshFix())
}

// unmapped explains the refusal of a token that nothing is wrong with.
func (e *exam) unmapped() Check {
	const createEntry = "create the aws.eks.AccessEntry that the access-entry check shows, or sign as an identity that has one"
	who := "the signer"
	if principal, err := e.signer(); err == nil {
		who = principal.String()
	}
	granted, err := e.access()
	switch listed, lookUpErr := e.listing(); {
	case errors.Is(lookUpErr, eksapi.ErrNotFound):
		return found(Fail, "with these credentials %v", lookUpErr).
			fix("check the cluster name in the exec block (case matters), and that " + who + " is the identity you mean and has an access entry")
	case listed.elsewhere:
		return found(Fail, "this server is not the cluster that EKS has as %s", listed.ARN).fix("see the endpoint check")
	case err != nil:
		return found(Fail, "either the cluster does not know %s, or the token is signed for another cluster's name", who).
			fix("ask the cluster's owner for an access entry (aws.eks.AccessEntry), and check the cluster name in the exec block")
	case granted.entry != nil:
		return found(Fail, "yet %s has an access entry", who).
			fix("a new entry takes some seconds to apply. If the role or user was deleted and made again, so must its entry be")
	case listed.AuthenticationMode == eksapi.ModeConfigMap:
		return found(Fail, "the aws-auth ConfigMap does not seem to map %s", who).fix("map it there or move to access entries, as the access-entry check shows")
	case listed.AuthenticationMode == eksapi.ModeBoth:
		return found(Fail, "%s has no access entry, and the aws-auth ConfigMap does not seem to map it", who).fix(createEntry)
	default:
		return found(Fail, "%s has no access entry", who).fix(createEntry)
	}
}
