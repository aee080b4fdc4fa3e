package sso

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
)

// RFC 8628 sets both.
const (
	defaultPollInterval = 5 * time.Second
	slowDownStep        = 5 * time.Second
)

// deviceFlow polls while the person approves a code in any browser.
func (p Portal) deviceFlow(ctx context.Context, client *ssooidc.Client, ask func(Approval)) (stored, error) {
	r, _, err := p.register(ctx, client, ssooidc.RegisterClientInput{})
	if err != nil {
		return stored{}, err
	}
	device, err := client.StartDeviceAuthorization(ctx, &ssooidc.StartDeviceAuthorizationInput{
		ClientId: &r.ClientID, ClientSecret: &r.ClientSecret, StartUrl: &p.StartURL,
	})
	if err != nil {
		return stored{}, err
	}
	ask(Approval{
		Address: cmp.Or(aws.ToString(device.VerificationUriComplete), aws.ToString(device.VerificationUri)),
		Code:    aws.ToString(device.UserCode),
	})
	interval := cmp.Or(time.Duration(device.Interval)*time.Second, defaultPollInterval)
	for {
		select {
		case <-ctx.Done():
			return stored{}, ctx.Err()
		case <-time.After(interval):
		}
		login, err := p.createToken(ctx, client, r, ssooidc.CreateTokenInput{
			GrantType: new("urn:ietf:params:oauth:grant-type:device_code"), DeviceCode: device.DeviceCode,
		})
		switch awscall.Code(err) {
		case "AuthorizationPendingException":
		case "SlowDownException":
			interval += slowDownStep
		default:
			return login, err
		}
	}
}
