package doctor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

func checkCredentials(p *probe.Probe) Check {
	switch {
	case errors.Is(p.UserFault, probe.ErrOIDCProvider):
		return found(Warn, "%v", p.UserError(p.UserFault)).fix("see whether it works with:", fix.WhoAmICommand(p))
	case p.UserFault != nil:
		return found(Fail, "%v", p.UserError(p.UserFault)).fix("correct it, or " + fix.NewEntries(p))
	}
	if failure, failed := pluginFailure(p, "credentials"); failed {
		return withOverride(p, found(Fail, "%s", p.DescribeFailure(failure)).fix(fix.SignIn(p, failure)))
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
		return withOverride(p, found(Fail, "%v: the credentials from %s are %s", refusal, p.CredentialSource(), describeRefusedKeys(refusal)).fix(fix.RenewCredentials(p)))
	default:
		return withOverride(p, found(OK, "a token was signed with credentials from %s; whose they are is not known: %v", p.CredentialSource(), err))
	}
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
		check.Status = Warn
	}
	check.Detail += fmt.Sprintf(". The exported keys override the exec block's %s=%s", variable, p.Signer.ActiveProfile())
	return check.fix("clear the keys, so that the profile signs:", fix.UnsetKeysCommand())
}
