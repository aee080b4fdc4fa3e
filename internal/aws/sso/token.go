package sso

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
)

// renewEarly is the AWS CLI's.
const renewEarly = 15 * time.Minute

// StoredToken returns the stored access token, even if it has expired. It makes no call.
func (p Portal) StoredToken() (string, error) {
	login, _, err := p.load()
	return login.AccessToken, err
}

// Token returns an access token that has not expired, renewing the stored login if that is due.
func (p Portal) Token(ctx context.Context) (string, error) {
	login, err := renew.Login[stored]{
		LockPath: p.lockPath(), Early: renewEarly, Load: p.load,
		Renew: func(ctx context.Context, old stored) (stored, error) {
			login, err := p.successor(ctx, old)
			if err != nil {
				return stored{}, err
			}
			return login, p.save(login)
		},
	}.Live(ctx)
	return login.AccessToken, err
}

// successor trades a login's refresh token for a new login.
func (p Portal) successor(ctx context.Context, old stored) (stored, error) {
	clientEnd, err := awstime.Parse(old.RegistrationExpiresAt)
	if old.RefreshToken == "" || old.ClientID == "" || old.ClientSecret == "" || err == nil && time.Now().After(clientEnd) {
		return stored{}, p.ended("%s has expired", p)
	}
	client, err := p.oidcClient(ctx)
	if err != nil {
		return stored{}, err
	}
	login, err := p.createToken(ctx, client, old.registration, ssooidc.CreateTokenInput{
		GrantType: new("refresh_token"), RefreshToken: &old.RefreshToken,
	})
	switch code := awscall.Code(err); code {
	case "InvalidGrantException", "ExpiredTokenException", "AccessDeniedException",
		"InvalidClientException", "UnauthorizedClientException", "InvalidRequestException":
		return stored{}, p.ended("%s has expired, and AWS would not renew it (%s)", p, code)
	}
	if err != nil {
		return stored{}, awscall.Explain(err, "renewing "+p.String(), "try again shortly")
	}
	if login.RefreshToken == "" { // In OAuth, the old one then still holds.
		login.RefreshToken = old.RefreshToken
	}
	return login, nil
}

var errEmptyAnswer = errors.New("the answer is empty")

// createToken trades a grant of any kind for a login.
func (p Portal) createToken(ctx context.Context, client *ssooidc.Client, r registration, grant ssooidc.CreateTokenInput) (stored, error) {
	grant.ClientId, grant.ClientSecret = &r.ClientID, &r.ClientSecret
	out, err := client.CreateToken(ctx, &grant)
	if err != nil {
		return stored{}, err
	}
	if aws.ToString(out.AccessToken) == "" {
		return stored{}, errEmptyAnswer
	}
	return stored{
		StartURL: p.StartURL, Region: p.Region, registration: r,
		AccessToken: *out.AccessToken, RefreshToken: aws.ToString(out.RefreshToken),
		ExpiresAt: timestamp(time.Now().Add(time.Duration(out.ExpiresIn) * time.Second)),
	}, nil
}
