package doctor

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const awsSilent = "AWS did not answer"

// whyUnknown words the reason why a question to AWS has no answer.
func whyUnknown(err error) string {
	if probe.Unanswered(err) {
		return awsSilent + ": " + err.Error()
	}
	return err.Error()
}

func checkCredentials(p *probe.Probe) Check {
	switch {
	case errors.Is(p.UserFault, probe.ErrOIDCProvider):
		return found(Warn, "%v", p.UserError(p.UserFault)).fix("see whether it works with:", fix.WhoAmICommand(p))
	case p.UserFault != nil:
		return found(Fail, "%v", p.UserError(p.UserFault)).because("the user entry has no way to sign in").advise(fix.NewEntries(p).After("correct it, or "))
	}
	if failure, failed := pluginFailure(p, "credentials"); failed {
		return withOverride(p, noCredentials(p, failure))
	}
	if _, signed := p.Claims(); !signed {
		return found(Skip, "the user does not sign in with an EKS token, so no IAM identity is involved")
	}
	who, err := p.Principal()
	refusal, refused := errors.AsType[*probe.STSRefusal](err)
	switch {
	case err == nil:
		return withOverride(p, found(OK, "%s signs, with credentials from %s", who, p.CredentialSource()))
	// A wrong clock and a wrong cluster name have checks of their own. And the cluster has the last word.
	case refused && !refusal.AboutTime() && (p.Program.NameInToken() != "" || !refusal.AboutSignature()) && !p.Accepted():
		return refusedKeys(p, refusal)
	default:
		return withOverride(p, found(OK, "a token was signed with credentials from %s; whose they are is not known: %v", p.CredentialSource(), whyUnknown(err)))
	}
}

// noCredentials reports a token program that could get no credentials.
func noCredentials(p *probe.Probe, failure *apiserver.PluginError) Check {
	if failure.Fault == apiserver.TimedOut {
		return found(Fail, "%s gave no token within %s, and %v", p.Block.Command, p.Options.ProgramTimeout(), whyUnknown(p.StalledByAWS())).
			because(awsSilent).fix(fix.ReachAWS)
	}
	check := found(Fail, "%s", p.DescribeFailure(failure)).advise(fix.SignIn(p, failure))
	switch probe.CauseOf(failure) {
	case problem.SSOLoginEnded:
		if name, home := p.SSOLogin(); name != "" {
			check.endedLogin = filepath.Join(home, name)
			return check.because(fmt.Sprintf("the SSO login to %q has ended, or was never made", name))
		}
	case problem.AWSUnavailable:
		if p.ForEKS() {
			check.Detail = fmt.Sprintf("%v: %s", awsSilent, check.Detail)
			return check.because(awsSilent)
		}
	case problem.RoleDenied:
		return check.because("the role may not be assumed")
	case problem.NeedsMFA:
		return check.because("an MFA code is needed")
	case problem.NoCredentials:
		return check.because("there are no credentials")
	case problem.ConsoleLoginEnded:
		return check.because("the console login has ended")
	case problem.ClockWrong:
		return check.because(wrongClock)
	}
	return check
}

// ExplainSTS says why STS did not accept the token, given the error of Probe.AskSTS. It asks no API server.
func ExplainSTS(p *probe.Probe, err error) Check {
	refusal, refused := errors.AsType[*probe.STSRefusal](err)
	check := found(Fail, "STS could not be asked about the token: %v", err).fix(fix.ReachAWS)
	switch _, signed := p.Claims(); {
	case !signed:
		check = found(Fail, "the exec block gave no EKS token, so STS cannot judge it").fix("check the Kubeconfig's command and wrapper")
	case refused && refusal.AboutTime():
		check = found(Fail, "%v, because %s", refusal, wrongClock).advise(fix.SetClock())
	case refused:
		check = refusedKeys(p, refusal)
	}
	return check.redacted(p)
}

func refusedKeys(p *probe.Probe, refusal *probe.STSRefusal) Check {
	return withOverride(p, found(Fail, "%v: the credentials from %s are %s", refusal, p.CredentialSource(), describeRefusedKeys(refusal)).
		because("STS refuses the credentials").advise(fix.RenewCredentials(p)))
}

func describeRefusedKeys(r *probe.STSRefusal) string {
	switch {
	case r.AboutSignature():
		return "a key ID with the wrong secret key"
	case strings.HasPrefix(r.Code, "ExpiredToken"):
		return "expired"
	default:
		return "revoked, mistyped, or not valid in this region"
	}
}

// withOverride adds the news that the exec block's AWS_PROFILE is not the one that signs.
func withOverride(p *probe.Probe, check Check) Check {
	variable := p.Signer.ProfileVariable()
	if !p.ExportedKeysWin() || variable == "" {
		return check
	}
	if check.Status == OK {
		check.Status, check.cause = Warn, "exported keys override the exec block's profile"
	}
	check.Detail += fmt.Sprintf(". The exported keys override the exec block's %s=%s", variable, p.Signer.ActiveProfile())
	return check.advise(fix.UnsetKeys("clear the keys, so that the profile signs:"))
}
