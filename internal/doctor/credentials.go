package doctor

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

func (e *exam) checkCredentials() Check {
	switch {
	case errors.Is(e.userFault, errOIDCProvider):
		return found(Warn, "%v", e.userError(e.userFault)).fix("see whether it works with:", e.paste(command("kubectl auth whoami").flag("--context", e.context.Name)))
	case e.userFault != nil:
		return found(Fail, "%v", e.userError(e.userFault)).fix("correct it, or " + e.newEntriesFix())
	}
	if failure, failed := e.pluginFailure("credentials"); failed {
		return e.withOverride(found(Fail, "%s", e.describeFailure(failure)).fix(e.signInFix(failure)))
	}
	if _, signed := e.claims(); !signed {
		return found(Skip, "the user does not sign in with an EKS token, so no IAM identity is involved")
	}
	who, err := e.signer()
	refusal, refused := errors.AsType[*stsRefusal](err)
	switch {
	case err == nil:
		return e.withOverride(found(OK, "%s signs, with credentials from %s", who, e.credentialSource()))
	// A wrong clock and a wrong cluster name have checks of their own. And the cluster has the last word.
	case refused && !refusal.aboutTime() && (e.signing.name != "" || !refusal.aboutSignature()) && !e.accepted():
		return e.withOverride(found(Fail, "%v: the credentials from %s are %s", refusal, e.credentialSource(), refusal.verdict()).fix(e.renewFix()))
	default:
		return e.withOverride(found(OK, "a token was signed with credentials from %s; whose they are is not known: %v", e.credentialSource(), err))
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

// exportedKeysWin reports whether keys in this shell decide who signs. By every program's rules, only a flag beats them.
func (e *exam) exportedKeysWin() bool {
	_, inBlock := e.block.Variables()["AWS_ACCESS_KEY_ID"]
	return !e.signing.opaque() && !e.signing.byFlag() && !inBlock && e.getenv("AWS_ACCESS_KEY_ID") != "" && e.getenv("AWS_SECRET_ACCESS_KEY") != ""
}

// withOverride adds the news that the exec block's AWS_PROFILE is not the one that signs.
func (e *exam) withOverride(check Check) Check {
	profile := e.block.Variables()["AWS_PROFILE"]
	if !e.exportedKeysWin() || profile == "" {
		return check
	}
	if check.Status == OK {
		check.Status = Warn
	}
	check.Detail += ". The exported keys override the exec block's AWS_PROFILE=" + profile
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
	return cmp.Or(e.signing.identity.Profile, e.getenv("AWS_PROFILE"), e.getenv("AWS_DEFAULT_PROFILE"))
}

// credentialSource says where the token program finds credentials, and what chose them.
func (e *exam) credentialSource() string {
	switch {
	case e.block == nil:
		return "whoever made the static token"
	case e.signing.opaque():
		return "wherever " + e.user.Value.Exec.Command + " gets them"
	}
	source, err := awscreds.Describe(e.ctx, e.awsOptions(""))
	switch env := e.block.Variables(); {
	case err != nil:
		return "a source that eksauth cannot follow"
	case e.signing.identity.Profile != "":
		return source + " (by the exec block's --profile)"
	case !e.signing.byFlag() && env["AWS_ACCESS_KEY_ID"] != "":
		return source + " (by the exec block's env)"
	case e.signing.byFlag() || e.profile() == "" || !strings.Contains(source, strconv.Quote(e.profile())):
		return source
	case env["AWS_PROFILE"] != "":
		return source + " (by the exec block's AWS_PROFILE)"
	default:
		return source + " (by the exported AWS_PROFILE)"
	}
}

// ssoLogin identifies the SSO login that the exec block signs with, which many profiles can share. It is "" if that is not known.
func (e *exam) ssoLogin() string {
	portal, err := awscreds.SSOPortal(e.awsOptions(""))
	if err != nil || e.signing.opaque() {
		return ""
	}
	return filepath.Join(portal.Home, portal.Name())
}

// loginCommand starts the SSO login that the exec block signs with.
func (e *exam) loginCommand() string {
	if session := e.signing.identity.SSOSession; session != "" {
		return e.pasteWithAWSFiles(command("eksauth login").flag("--sso-session", session))
	}
	return e.pasteWithAWSFiles(command("eksauth login").flag("--profile", e.profile()))
}

// signInFix answers a token program that could get no credentials.
func (e *exam) signInFix(failure *apiserver.PluginError) string {
	switch complaint := complaintOf(failure); {
	case complaint == clockWrong:
		return clockFix()
	case complaint == roleDenied:
		return "allow sts:AssumeRole on " + cmp.Or(e.signing.identity.RoleARN, "the role") + " for the caller, and name the caller in that role's trust policy"
	case complaint == awsUnavailable:
		return "let this machine reach STS and SSO: check the network, HTTPS_PROXY, AWS_CA_BUNDLE and any AWS_ENDPOINT_URL, and try again"
	case complaint == needsMFA:
		return "doctor never prompts, so enter the MFA code once in a terminal:\n" + e.blockCommand()
	case complaint == ssoLoginEnded && !e.signing.opaque():
		return "sign in again:\n" + e.loginCommand()
	case complaint == consoleLoginEnded && !e.signing.opaque():
		return "sign in again:\n" + e.pasteWithAWSFiles(command("aws login").flag("--profile", e.profile()))
	}
	switch _, hint := e.stderr(failure); {
	case hint != "":
		return hint
	case e.signing.opaque():
		return "run it to see the whole error:\n" + e.blockCommand()
	default:
		return e.renewFix()
	}
}

func (e *exam) renewFix() string {
	switch {
	case e.signing.opaque():
		return "renew the AWS credentials that the token is signed with"
	case e.exportedKeysWin():
		return "export valid keys, or clear these to use a profile:\n" + unsetKeys()
	case e.signing.identity.SSOSession != "":
		return "check that you still have the role, and sign in again:\n" + e.loginCommand()
	case !e.signing.byFlag() && e.block.Variables()["AWS_ACCESS_KEY_ID"] != "":
		return "put valid keys in the exec block's env, or remove them"
	default:
		return "give the profile valid credentials with one of:\n" +
			e.pasteWithAWSFiles(command("aws configure").flag("--profile", e.profile())) + "\n" + e.loginCommand()
	}
}
