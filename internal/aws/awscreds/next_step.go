package awscreds

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// settingsFault gives its cause to a fault that is found before any credentials are fetched.
func (s *settings) settingsFault(err error) error {
	if problem.CauseOf(err) != problem.NoCredentials {
		return problem.WithCause(err, problem.BadCredentials)
	}
	// A team's program or kubeconfig names a profile that a new teammate has yet to write.
	if session, loggedIn := s.likeliestSession(); loggedIn {
		err = problem.WithHint(err, "%s; `%s` adds a profile for each role of your SSO login", problem.Hint(err), s.writeProfilesCommand(session))
	}
	return err
}

// noCredentials adds the next step for someone who has no credentials. Pulumi shows the hint too, so it rests on
// AWS_PROFILE and not on a flag.
func (s *settings) noCredentials(err error) error {
	const keys = "or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	others := slices.DeleteFunc(s.files.ProfileNames(), func(name string) bool { return name == s.profile.Name })
	session, loggedIn := s.likeliestSession()
	var hint string
	switch writeProfiles := s.writeProfilesCommand(session); {
	case loggedIn:
		hint = fmt.Sprintf("you are logged in to %q, but have not chosen an account and role: ", session)
		if ofSession := slices.IndexFunc(others, s.usesSession(session)); ofSession >= 0 {
			hint += fmt.Sprintf("set AWS_PROFILE to one of its profiles, such as %q (`%s` adds any that are missing)", others[ofSession], writeProfiles)
		} else {
			hint += fmt.Sprintf("run `%s`, then set AWS_PROFILE to a profile that it adds", writeProfiles)
		}
		hint += "; update-kubeconfig and token also take --sso-session, --sso-account and --sso-role"
	case len(others) > 0:
		hint = fmt.Sprintf("set AWS_PROFILE to one of your profiles, such as %q, %s", others[0], keys)
	case session != "":
		hint = fmt.Sprintf("run `%s`, then `%s`, and set AWS_PROFILE to a profile that it adds; %s", s.newPortal(session).LoginCommand, writeProfiles, keys)
	default:
		hint = fmt.Sprintf("log in with `%s`, %s", firstLogin, keys)
	}
	return problem.WithCause(problem.WithHint(err, "%s", hint), problem.NoCredentials)
}

// likeliestSession returns the first sso-session that has a stored login, or else the first of all, or "".
func (s *settings) likeliestSession() (name string, loggedIn bool) {
	sessions := s.files.SSOSessionNames()
	for _, session := range sessions {
		if portal, err := s.sessionPortal(session, nil); err == nil {
			if _, err = portal.StoredToken(); err == nil {
				return session, true
			}
		}
	}
	if len(sessions) == 0 {
		return "", false
	}
	return sessions[0], false
}

func (s *settings) usesSession(session string) func(profile string) bool {
	return func(name string) bool {
		profile, _ := s.files.Profile(name) // One with a fault has no settings.
		return profile.Has("sso_role_name") && profile.Text("sso_session") == session
	}
}

func (s *settings) writeProfilesCommand(session string) shell.Line {
	return shell.Command("eksauth", "sync", "--write-profiles").Flag("--sso-session", session).Flag("--region", cmp.Or(s.region, "REGION"))
}
