package sso

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ssooidc"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// renewEarly is the AWS CLI's.
const renewEarly = 15 * time.Minute

// StoredToken returns the access token that is on disk now, even if it has expired. It makes no call.
func (p Portal) StoredToken() (string, error) {
	login, err := p.load()
	return login.AccessToken, err
}

// SeemsLive reports whether a login is stored that has not expired or can be renewed. It makes no call.
func (p Portal) SeemsLive() bool {
	return p.hasStored(func(login stored) bool { return login.cannotRenew == nil || time.Now().Before(login.end) })
}

// Token returns an access token that has not expired, renewing the stored login if that is due.
func (p Portal) Token(ctx context.Context) (string, error) {
	login, err := renew.Login[stored]{
		Name: p.String(), Path: p.path(), LockPath: p.lockPath(), Early: renewEarly,
		Load: p.load, Renew: p.successor, Ended: problem.SSOLoginEnded,
	}.Live(ctx)
	return login.AccessToken, err
}

// OwnToken is Token for a caller that takes the answers for this portal's. A login is stored under the session's name
// alone, so another config file that has the same name for another portal may have left it.
func (p Portal) OwnToken(ctx context.Context) (string, error) {
	if err := p.checkIssuer(); err != nil {
		return "", err
	}
	return p.Token(ctx)
}

// issued reports whether a login is this portal's. One that does not say counts as that.
func (p Portal) issued(login stored) bool {
	return login.StartURL == "" || SamePortal(login.StartURL, p.StartURL)
}

// OtherPortal returns the address of the portal that the stored login is from, if that is not this one, and else "".
func (p Portal) OtherPortal() string {
	if login, err := p.load(); err == nil && !p.issued(login) {
		return login.StartURL
	}
	return ""
}

// checkIssuer fails if the stored login says that it is from another portal.
func (p Portal) checkIssuer() error {
	if other := p.OtherPortal(); other != "" {
		return p.ended("%s is from the portal %q, and not from %q", p, other, p.StartURL)
	}
	return nil
}

// successor trades a login's refresh token for a new login.
func (p Portal) successor(ctx context.Context, old stored) (stored, error) {
	if old.cannotRenew != nil {
		return stored{}, old.cannotRenew
	}
	cfg, err := p.Config(ctx)
	if err != nil {
		return stored{}, err
	}
	login, err := p.createToken(ctx, p.oidcClient(renew.Config(cfg)), old.registration, ssooidc.CreateTokenInput{
		GrantType: new("refresh_token"), RefreshToken: &old.RefreshToken,
	})
	switch code := awscall.Code(err); code {
	case "InvalidGrantException", "ExpiredTokenException", "AccessDeniedException",
		"InvalidClientException", "UnauthorizedClientException", "InvalidRequestException":
		return stored{}, p.ended("%s has expired, and AWS would not renew it (%s)", p, strings.TrimSuffix(code+": "+descriptionOf(err), ": "))
	case slowDown:
		err = problem.WithCause(err, problem.AWSUnavailable)
	}
	if err != nil {
		return stored{}, problem.WithCause(awscall.Explain(err, "renewing "+p.String(), "try again shortly"), problem.BadCredentials)
	}
	// In OAuth, the old refresh token still holds if there is no new one. The portal is the one that issued it.
	login.RefreshToken, login.StartURL = cmp.Or(login.RefreshToken, old.RefreshToken), cmp.Or(old.StartURL, login.StartURL)
	return login, nil
}
