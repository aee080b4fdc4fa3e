package awscreds

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// findSSO takes a profile for SSO only if it names an account or a role. Some helpers write just a start URL beside
// their credential_process.
func findSSO(s *settings, at place) (*source, error) {
	if !at.Has("sso_account_id", "sso_role_name") {
		return nil, nil
	}
	origin := at.origin(SSOLogin)
	portal, err := s.profilePortal(at.Profile)
	if err != nil {
		return nil, err
	}
	settings := at.Settings
	if at.Has("sso_session") {
		session, _ := s.files.SSOSession(portal.Session) // The portal was made from it.
		settings = settings.With(session)
	}
	if err := requireSSOSettings(settings, origin.where, "sso_account_id", "sso_role_name"); err != nil {
		return nil, err
	}
	return s.ssoRole(portal, origin, settings.Text("sso_account_id"), settings.Text("sso_role_name")), nil
}

// ssoRole returns the source that trades a login for a role. The login's token is part of the cache key, so a session
// outlives the login's expiry, but not a logout or a login as someone else.
func (s *settings) ssoRole(portal sso.Portal, origin Origin, account, roleName string) *source {
	origin.principal = digest(portal.Home, portal.Name(), portal.StartURL, account, roleName)
	cache := cache{Options: s.Options, login: &portal}
	key := func(token string) cacheKey {
		return s.cacheKey("sso", portal.StartURL, portal.Region, account, roleName, token)
	}
	fetch := func(ctx context.Context) (aws.Credentials, error) {
		// While the cached session would still do, the cache gives its replacement a short deadline.
		stored, err := portal.StoredToken()
		if err != nil {
			return aws.Credentials{}, err
		}
		return cache.get(ctx, key(stored), func(withDeadline context.Context) (aws.Credentials, error) {
			live, err := portal.Token(ctx) // Cutting the renewal of a login short could lose it.
			if err != nil {
				return aws.Credentials{}, err
			}
			trade := func(ctx context.Context) (aws.Credentials, error) {
				return portal.RoleCredentials(ctx, live, account, roleName)
			}
			if live == stored {
				return trade(withDeadline)
			}
			return cache.get(withDeadline, key(live), trade)
		})
	}
	return &source{Origin: origin, login: &portal, fetch: func(ctx context.Context) (aws.Credentials, error) {
		creds, err := s.withAutoLogin(ctx, portal, fetch)
		if err != nil {
			return creds, fmt.Errorf("%s: %w", origin.where, err)
		}
		return creds, nil
	}}
}

// withAutoLogin calls fetch. Under AutoLogin, a person then gets to replace a login that has ended, and it is called again.
func (s *settings) withAutoLogin(ctx context.Context, portal sso.Portal, fetch func(context.Context) (aws.Credentials, error)) (aws.Credentials, error) {
	if !s.AutoLogin {
		return fetch(ctx)
	}
	endWait := func() {}
	defer func() { endWait() }()
	return sso.WithAutoLogin(ctx, portal, s.Stderr, func() (aws.Credentials, error) {
		endWait()
		creds, err := fetch(ctx)
		if endWait = func() {}; problem.CauseOf(err) == problem.SSOLoginEnded {
			s.beforeWaiting()
			endWait = s.waitForPerson()
		}
		return creds, err
	})
}
