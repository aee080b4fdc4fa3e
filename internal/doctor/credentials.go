package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awscreds"
)

func (e *exam) checkCredentials() Check {
	if failure, failed := e.pluginFailure("credentials"); failed {
		return e.withOverride(found(Fail, "%s", e.told(failure)).fix(e.signInFix(failure)))
	}
	if _, signed := e.claims(); !signed {
		return found(Skip, "the user does not sign in with an EKS token, so no IAM identity is involved")
	}
	who, err := e.signer()
	refusal, refused := errors.AsType[*stsRefusal](err)
	switch {
	case err == nil:
		return e.withOverride(found(OK, "%s signs, with credentials from %s", who, e.source()))
	// A wrong clock and a wrong cluster name have checks of their own. And the cluster has the last word.
	case refused && !refusal.aboutTime() && (e.call.name != "" || !refusal.aboutSignature()) && !e.accepted():
		return e.withOverride(found(Fail, "%v: the credentials from %s are %s", refusal, e.source(), refusal.verdict()).fix(e.renewFix()))
	default:
		return e.withOverride(found(OK, "a token was signed with credentials from %s; whose they are is not known: %v", e.source(), err))
	}
}

func (r *stsRefusal) verdict() string {
	switch {
	case r.aboutSignature():
		return "a key ID with the wrong secret key"
	case strings.HasPrefix(r.Code, "ExpiredToken"):
		return "expired"
	default:
		return "revoked, mistyped, or not valid in this region"
	}
}

// exportedKeysWin reports whether keys in the environment decide who signs. Only a profile given as a flag beats them.
func (e *exam) exportedKeysWin() bool {
	return e.block != nil && !e.call.opaque() && e.call.identity.Profile == "" &&
		e.blockVariable("AWS_ACCESS_KEY_ID") == "" && os.Getenv("AWS_ACCESS_KEY_ID") != "" && os.Getenv("AWS_SECRET_ACCESS_KEY") != ""
}

// withOverride adds the news that the exec block's AWS_PROFILE is not the one that signs.
func (e *exam) withOverride(check Check) Check {
	if !e.exportedKeysWin() || e.blockVariable("AWS_PROFILE") == "" {
		return check
	}
	if check.Status == OK {
		check.Status = Warn
	}
	check.Detail += fmt.Sprintf(". The exported keys override the exec block's AWS_PROFILE=%s", e.blockVariable("AWS_PROFILE"))
	return check.fix("clear the keys, so that the profile signs:", unsetKeys())
}

func unsetKeys() string {
	if runtime.GOOS == "windows" {
		return "Remove-Item Env:AWS_ACCESS_KEY_ID, Env:AWS_SECRET_ACCESS_KEY, Env:AWS_SESSION_TOKEN"
	}
	return "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN"
}

// profile is the AWS profile that the exec block asks for, or "" for the default.
func (e *exam) profile() string {
	return cmp.Or(e.call.identity.Profile, variable(e.environ(), "AWS_PROFILE"), variable(e.environ(), "AWS_DEFAULT_PROFILE"))
}

// source says where the token program finds credentials, and what chose them.
func (e *exam) source() string {
	switch {
	case e.block == nil:
		return "whoever made the static token"
	case e.call.opaque():
		return "wherever " + e.login.Exec.Command + " gets them"
	case e.call.setsCredentials:
		return "the AWS variables in the exec block's env"
	}
	source, err := awscreds.Describe(e.ctx, e.identity(""))
	switch {
	case err != nil:
		return "a source that eksauth cannot follow"
	case e.call.identity.Profile != "":
		return source + " (by the exec block's --profile)"
	case e.exportedKeysWin() || e.profile() == "":
		return source
	case e.blockVariable("AWS_PROFILE") != "":
		return source + " (by the exec block's AWS_PROFILE)"
	default:
		return source + " (by the exported AWS_PROFILE)"
	}
}

// signInFix answers a token program that could get no credentials.
func (e *exam) signInFix(failure *apiserver.PluginError) string {
	switch said := strings.ToLower(string(failure.Stderr)); {
	case containsAny(said, "signature expired", "not yet current"):
		return clockFix()
	case containsAny(said, "not authorized to perform", "accessdenied") && containsAny(said, "assumerole", "assume role"):
		return "allow sts:AssumeRole on " + cmp.Or(e.call.identity.RoleARN, "the role") + " for the caller, and name the caller in that role's trust policy"
	case containsAny(said, "could not connect to", "dial tcp", "proxyconnect", "no answer in time") && !containsAny(said, "imds", "metadata"):
		return "let this machine reach STS and SSO: check the network, HTTPS_PROXY, AWS_CA_BUNDLE and any AWS_ENDPOINT_URL"
	case containsAny(said, "mfa code", "mfa token", "assumeroletokenprovider"):
		return "doctor never prompts, so enter the MFA code once in a terminal:\n" + e.blockCommand()
	case e.call.opaque():
		return "run it to see the whole error:\n" + e.blockCommand()
	case containsAny(said, "sso session", "sso token", "from sso", "sso login", "to sso") && !containsAny(said, "no aws credentials"):
		return "sign in again:\naws sso login" + flag("--profile", e.profile())
	default:
		return e.renewFix()
	}
}

func (e *exam) renewFix() string {
	switch {
	case e.block == nil || e.call.opaque():
		return "renew the AWS credentials that the token is signed with"
	case e.exportedKeysWin():
		return "export valid keys, or clear these to use a profile:\n" + unsetKeys()
	case e.call.identity.Profile == "" && e.blockVariable("AWS_ACCESS_KEY_ID") != "":
		return "put valid keys in the exec block's env, or remove them"
	default:
		profile := flag("--profile", e.profile())
		return "give the profile valid credentials with one of:\naws configure" + profile + "\naws sso login" + profile
	}
}
