package awscreds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// SSOPortal returns the login that opts name: by its session, or by a profile, following a role to its source. With
// neither, it is the default profile's or else the only session.
func SSOPortal(opts Options) (sso.Portal, error) {
	s, err := loadSettings(opts)
	if err != nil {
		return sso.Portal{}, err
	}
	if opts.SSOSession != "" {
		return s.sessionPortal(opts.SSOSession, nil)
	}
	if portal, found, err := s.portalBehind(s.profile); found || err != nil {
		return portal, err
	}
	return s.onlyPortal()
}

// portalBehind returns the login that a profile uses, following a role to its source.
func (s *settings) portalBehind(profile awsprofile.Profile) (portal sso.Portal, found bool, err error) {
	for seen := map[string]bool{}; err == nil && !seen[profile.Name]; {
		seen[profile.Name] = true
		if profile.Has("role_arn") && profile.Has("source_profile") && profile.Text("source_profile") != profile.Name {
			profile, err = s.files.Profile(profile.Text("source_profile"))
		} else if profile.Has("sso_session", "sso_start_url") {
			portal, err = s.profilePortal(profile)
			return portal, true, err
		}
	}
	return sso.Portal{}, false, err
}

// NewSSOPortal returns the login of an sso-session that is not in the config file yet.
func NewSSOPortal(opts Options, session, startURL, region string) (sso.Portal, error) {
	opts.SSOSession = session // A fault in the active profile then stops nothing.
	s, err := loadSettings(opts)
	if err != nil {
		return sso.Portal{}, err
	}
	portal := s.newPortal(session)
	portal.StartURL, portal.Region = startURL, region
	return portal, nil
}

// firstLogin is the command for someone whose config file has no sso-session.
const firstLogin = "eksauth login https://YOUR-PORTAL.awsapps.com/start --sso-region REGION"

// onlyPortal returns the config file's one sso-session, for a default profile that leads to no login.
func (s *settings) onlyPortal() (sso.Portal, error) {
	sessions := s.files.SSOSessionNames()
	switch {
	case s.signer.ActiveProfile() != "":
		return sso.Portal{}, problem.New(fmt.Sprintf("profile %q does not use IAM Identity Center", s.profile.Name),
			"name a profile that has an sso_session, or pass --sso-session")
	case len(sessions) == 0:
		return sso.Portal{}, problem.New("there is no [sso-session] section in "+s.files.Config.Path,
			"run `"+firstLogin+"`, or pass --profile")
	case len(sessions) > 1:
		return sso.Portal{}, problem.New("there are several sso-sessions: "+strings.Join(sessions, ", "), "name one with --sso-session")
	}
	s.setProfileAside() // It has nothing to do with this login.
	return s.sessionPortal(sessions[0], nil)
}

// profilePortal reads a profile's portal from its sso-session or, in the older form, from the profile itself.
func (s *settings) profilePortal(p awsprofile.Profile) (portal sso.Portal, err error) {
	if p.Has("sso_session") {
		portal, err = s.sessionPortal(p.Text("sso_session"), p.Settings)
	} else {
		portal, err = s.portal("", p.Settings, fmt.Sprintf("profile %q", p.Name))
	}
	if errors.Is(err, errSSOConflict) {
		err = problem.WithHint(fmt.Errorf("profile %q %w", p.Name, err),
			"remove one of the two; if the second belongs to another profile, put the heading of that profile back above it")
	}
	portal.LoginCommand = shell.Command("eksauth", "login").Flag("--profile", p.Name).String()
	return portal, cmp.Or(p.CheckFilled("sso_session"), err)
}

var errSSOConflict = errors.New("and its sso-session disagree")

// sessionPortal reads the portal of an [sso-session] section. A profile that uses it may supply or repeat its settings,
// but not contradict them: a role's name gets into a session when the heading of the profile below it is lost.
func (s *settings) sessionPortal(name string, ofProfile awsprofile.Settings) (sso.Portal, error) {
	session, err := s.files.SSOSession(name)
	if err != nil {
		return sso.Portal{}, err
	}
	for _, shared := range []string{"sso_start_url", "sso_region", "sso_session", "sso_account_id", "sso_role_name"} {
		if ofProfile.Has(shared) && session.Has(shared) && ofProfile.Text(shared) != session.Text(shared) {
			return sso.Portal{}, fmt.Errorf("%w on %s (%s and %s)", errSSOConflict, shared, ofProfile.Place(shared), session.Place(shared))
		}
	}
	return s.portal(name, ofProfile.With(session), fmt.Sprintf("sso-session %q", name))
}

func (s *settings) portal(session string, settings awsprofile.Settings, where string) (sso.Portal, error) {
	portal := s.newPortal(session)
	portal.StartURL, portal.Region = settings.Text("sso_start_url"), settings.Text("sso_region")
	portal.Scopes = strings.Fields(strings.ReplaceAll(settings.Text("sso_registration_scopes"), ",", " "))
	return portal, requireSSOSettings(settings, where, "sso_start_url", "sso_region")
}

// newPortal returns the parts of a portal that do not come from the config file.
func (s *settings) newPortal(session string) sso.Portal {
	return sso.Portal{
		Session: session, Home: s.home(""),
		LoginCommand: shell.Command("eksauth", "login").Flag("--sso-session", session).String(),
		Config:       func(context.Context) (aws.Config, error) { return s.clientConfig() },
	}
}

func requireSSOSettings(settings awsprofile.Settings, where string, names ...string) error {
	if err := settings.CheckFilled(names...); err != nil {
		return err
	}
	for _, name := range names {
		if !settings.Has(name) {
			return problem.New(where+" uses SSO but lacks "+name, "add it in the AWS config file")
		}
	}
	return nil
}
