package awscreds

import (
	"cmp"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// A finder returns the source that its settings describe, or nil if they are not there.
type finder func(*settings, place) (*source, error)

// order lists where each set of rules looks. The first source found signs; if it then fails, no other is tried.
func order(rules identity.Rules) []finder {
	if rules == identity.CLIRules {
		return []finder{
			findExportedKeys,
			findRoleAsCLI,
			findWebIdentityAsCLI,
			findSSO,
			findCredentialsFileKeys,
			findConsoleLogin,
			findProcess,
			findConfigFileKeys,
			stopBeforeTheMachine,
			findEC2ToolsKeys,
			findBotoKeys,
			findContainer,
			findInstance,
		}
	}
	return []finder{
		findExportedKeys,
		findExportedWebIdentity,
		findRoleAsSDK,
		findCredentialsFileKeys,
		findConfigFileKeys,
		findProfileWebIdentity,
		findSSO,
		findConsoleLogin,
		findProcess,
		stopBeforeTheMachine,
		findContainer,
		findInstance,
	}
}

// place is a profile in which a source is being looked for.
type place struct {
	awsprofile.Profile
	// via lists the profiles whose source_profile led here.
	via []string
	// ignoresOwnRole is set while looking for the credentials that assume this profile's role. Its role_arn is then ignored.
	ignoresOwnRole bool
}

// origin returns the Origin of a source that this profile describes. facts are the settings that say whose it is.
func (at place) origin(kind Kind, facts ...string) Origin {
	return Origin{Kind: kind, Profile: at.Name, where: fmt.Sprintf("profile %q", at.Name), principal: digest(facts...)}
}

func (s *settings) find(at place) (*source, error) {
	for _, find := range order(s.Rules) {
		if src, err := find(s, at); src != nil || err != nil {
			return src, err
		}
	}
	panic("findInstance always gives a source")
}

// heedsEnvironment reports whether exported credentials count: not under --profile, and not for a source profile.
func (s *settings) heedsEnvironment(at place) bool { return s.Profile == "" && len(at.via) == 0 }

// counts reports whether a setting is there, by the signer's rules.
func (s *settings) counts(section awsprofile.Settings, name string) bool {
	return section.Has(name) && s.Rules.TakesAsSet(section.Text(name))
}

// source returns the source of the credentials that sign.
func (s *settings) source() (*source, error) {
	src, err := s.baseSource()
	if err != nil {
		return nil, err
	}
	for _, r := range s.roles() {
		src = s.assume(src, r)
	}
	return src, nil
}

func (s *settings) baseSource() (*source, error) {
	switch {
	case s.SSOSession != "":
		portal, err := s.sessionPortal(s.SSOSession, nil)
		return s.ssoRole(portal, Origin{Kind: SSOLogin, where: fmt.Sprintf("sso-session %q", s.SSOSession)}, s.SSOAccount, s.SSORole), err
	case s.Keys != nil && s.Profile == "":
		return fixedKeys(Origin{Kind: StoredKeys, where: "the provider's configuration"}, *s.Keys), nil
	}
	return s.find(place{Profile: s.profile})
}

// stopBeforeTheMachine is reached when the profile gave no credentials, and the machine's own come next. It fails if the
// profile looks as if it was meant to have some. Where the AWS CLI would go on, its rules get only a warning.
func stopBeforeTheMachine(s *settings, at place) (*source, error) {
	sourceSettings := []string{
		accessKeySetting, secretKeySetting, "credential_process", "credential_source", "login_session",
		"source_profile", "sso_region", "sso_session", "sso_start_url", "web_identity_token_file",
	}
	doubt := at.CheckFilled(append(sourceSettings, "role_arn")...)
	if len(at.via) > 0 || at.Has(sourceSettings...) {
		doubt = cmp.Or(doubt, problem.New(fmt.Sprintf("profile %q has no credentials", at.Name),
			"give it both keys, a role_arn with its source, sso_account_id with sso_role_name, or a credential_process"))
	}
	if doubt == nil {
		return nil, nil
	}
	if s.Rules == identity.SDKRules || len(at.via) > 0 {
		return nil, doubt
	}
	s.Warnf("going on to this machine's credentials, as the AWS CLI does: %s", problem.Text(doubt))
	return nil, nil
}

// warnIfTheCLIDiffers tells a user of the SDK's rules when the AWS CLI would sign as someone else. It makes no call.
func (s *settings) warnIfTheCLIDiffers() {
	if s.Rules == identity.CLIRules {
		return
	}
	ours, theirs := s.originBy(identity.SDKRules), s.originBy(identity.CLIRules)
	if !ours.DiffersFrom(theirs) {
		return
	}
	s.Warnf("signing with %s, where the AWS CLI would use %s; remove the one that you do not mean, "+
		"or use `eksauth eks get-token`, which takes the same flags and signs as the AWS CLI does", ours, theirs)
}
