package probe

import (
	"fmt"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
)

// awsOptions has doctor find credentials as the exec block's own program does, as far as that can be followed.
func (s *Subject) awsOptions(region string) awscreds.Options {
	return awscreds.Options{
		Identity: s.Program.Identity, Rules: s.Signer.Rules, Env: s.Block.Variables(), Region: region,
		// eksauth has just used the cache, which is how an MFA session gets here. Another program's user gets none.
		NoCache: !s.Program.Authenticator.IsOurs() || s.Program.NoCache, CacheProcess: s.Program.Cache,
	}
}

// ExportedKeysWin reports whether keys in the user's shell, and not in the exec block, decide who signs.
func (s *Subject) ExportedKeysWin() bool {
	return !s.Opaque() && !s.Signer.KeysWin() && s.Signer.In(os.LookupEnv).KeysWin()
}

// Profile is the AWS profile that the token program uses in the user's shell, or "" for the default.
func (s *Subject) Profile() string { return s.Signer.In(os.LookupEnv).ActiveProfile() }

// CredentialSource says where the token program finds credentials, and what chose them.
func (s *Subject) CredentialSource() string {
	switch {
	case s.Block == nil:
		return "whoever made the static token"
	case s.Opaque():
		return "wherever " + s.User.Value.Exec.Command + " gets them"
	}
	origin, err := awscreds.Find(s.awsOptions(""))
	switch variable := s.Signer.In(os.LookupEnv).ProfileVariable(); {
	case err != nil:
		return "a source that eksauth cannot follow"
	case s.Signer.Profile != "":
		return fmt.Sprintf("%s (by the exec block's --profile)", origin)
	case s.Signer.KeysWin():
		return fmt.Sprintf("%s (by the exec block's env)", origin)
	case origin.Profile == "" || variable == "":
		return origin.String()
	case s.Signer.Get(variable) != "":
		return fmt.Sprintf("%s (by the exec block's %s)", origin, variable)
	default:
		return fmt.Sprintf("%s (by the exported %s)", origin, variable)
	}
}

// CredentialKind is the kind of place that the token program's credentials start from, or 0 if that is not known.
func (s *Subject) CredentialKind() awscreds.Kind {
	origin, _ := awscreds.Find(s.awsOptions(""))
	return origin.Kind
}

// SSOLogin names the SSO login that the exec block signs with, which many profiles can share, and the home folder that
// it is kept in. Both are "" if that is not known.
func (s *Subject) SSOLogin() (name, home string) {
	portal, err := awscreds.SSOPortal(s.awsOptions(""))
	if err != nil || s.Opaque() {
		return "", ""
	}
	return portal.Name(), portal.Home
}

// loginToRenew identifies the stored login that the token program may be about to renew, or is "". For a script or a
// wrapper, that is the login of the active profile.
func (s *Subject) loginToRenew() string {
	origin, _ := awscreds.Find(s.awsOptions(""))
	if origin.Kind == awscreds.ConsoleLogin { // Its sessions are so short that a renewal is nearly always due.
		return origin.String()
	}
	mayUseSSO := origin.Kind == awscreds.SSOLogin || origin.Kind == awscreds.Process || s.Opaque()
	if portal, err := awscreds.SSOPortal(s.awsOptions("")); mayUseSSO && err == nil && portal.RenewalIsDue() {
		return portal.Home + portal.Name()
	}
	return ""
}
