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
func (p Portal) deviceFlow(ctx context.Context, client *ssooidc.Client, issuer string, ask func(Approval)) (stored, error) {
	r, _, err := p.register(ctx, client, ssooidc.RegisterClientInput{})
	if err != nil {
		return stored{}, err
	}
	device, err := outlastOutage(ctx, func() (*ssooidc.StartDeviceAuthorizationOutput, error) {
		return client.StartDeviceAuthorization(ctx, &ssooidc.StartDeviceAuthorizationInput{
			ClientId: &r.ClientID, ClientSecret: &r.ClientSecret, StartUrl: &issuer,
		})
	})
	if err != nil {
		return stored{}, described(err, r.ClientSecret)
	} else if aws.ToString(device.DeviceCode) == "" {
		return stored{}, awscall.ErrEmptyAnswer
	}
	ask(Approval{
		Address: printable(cmp.Or(aws.ToString(device.VerificationUriComplete), aws.ToString(device.VerificationUri))),
		Code:    printable(aws.ToString(device.UserCode)),
	})
	interval := cmp.Or(time.Duration(max(device.Interval, 0))*time.Second, defaultPollInterval)
	// The protocol sets the pace of the polls, so the SDK must not repeat one.
	client = ssooidc.New(client.Options(), func(o *ssooidc.Options) { o.Retryer = aws.NopRetryer{} })
	for lastAnswer := time.Now(); ; {
		if err := sleep(ctx, interval); err != nil {
			return stored{}, err
		}
		login, err := p.createToken(ctx, client, r, ssooidc.CreateTokenInput{
			GrantType: new("urn:ietf:params:oauth:grant-type:device_code"), DeviceCode: device.DeviceCode,
		})
		switch code := awscall.Code(err); {
		case code == slowDown:
			interval += slowDownStep
			lastAnswer = time.Now()
		case code == "AuthorizationPendingException":
			lastAnswer = time.Now()
		case err == nil || awscall.Refused(err) || time.Since(lastAnswer) > outagePatience:
			return login, err
		}
	}
}
