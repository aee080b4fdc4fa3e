package sso

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
)

const (
	// slowDown is how SSO-OIDC throttles. It comes with HTTP 400, so the SDK does not know it for throttling.
	slowDown = "SlowDownException"
	// outagePatience is how long a login goes on while AWS fails. Starting again would cost a person's time.
	outagePatience = 30 * time.Second
	// longestRemark bounds a text from the network that is shown to the user.
	longestRemark = 500
)

func (p Portal) oidcClient(cfg aws.Config) *ssooidc.Client {
	return ssooidc.NewFromConfig(cfg, func(o *ssooidc.Options) {
		o.Region, o.Retryer = p.Region, retry.AddWithErrorCodes(o.Retryer, slowDown)
	})
}

// createToken trades a grant of any kind for a login.
func (p Portal) createToken(ctx context.Context, client *ssooidc.Client, r registration, grant ssooidc.CreateTokenInput) (stored, error) {
	grant.ClientId, grant.ClientSecret = &r.ClientID, &r.ClientSecret
	out, err := client.CreateToken(ctx, &grant)
	if err != nil {
		return stored{}, described(err, r.ClientSecret, aws.ToString(grant.RefreshToken), aws.ToString(grant.DeviceCode), aws.ToString(grant.Code))
	}
	if aws.ToString(out.AccessToken) == "" {
		return stored{}, awscall.ErrEmptyAnswer
	}
	end := time.Now().Add(time.Duration(out.ExpiresIn) * time.Second)
	return stored{
		StartURL: p.StartURL, Region: p.Region, registration: r,
		AccessToken: *out.AccessToken, RefreshToken: aws.ToString(out.RefreshToken), ExpiresAt: timestamp(end), end: end,
	}, nil
}

// outlastOutage repeats a call while the answer is that AWS is failing. A network that is down is reported at once.
func outlastOutage[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for start := time.Now(); ; {
		out, err := call()
		answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
		if !answered || answer.HTTPStatusCode() < http.StatusInternalServerError || time.Since(start) > outagePatience || sleep(ctx, time.Second) != nil {
			return out, err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// describedError is a refusal whose message is its error_description, which is where SSO-OIDC gives its reasons.
type describedError struct {
	smithy.APIError
	description string
	whole       error
}

func (e describedError) ErrorMessage() string { return e.description }
func (e describedError) Unwrap() error        { return e.whole }

// described makes the error_description of a refusal its message, less any of the secrets that were sent.
func described(err error, secrets ...string) error {
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	// The SDK has a type for each refusal, with this field in each, and no interface for it.
	var fields struct {
		Description string `json:"Error_description"`
	}
	if data, err := json.Marshal(answer); err != nil || json.Unmarshal(data, &fields) != nil {
		fields.Description = ""
	}
	description := cmp.Or(fields.Description, answer.ErrorMessage())
	for _, secret := range secrets {
		if secret != "" {
			description = strings.ReplaceAll(description, secret, "[secret]")
		}
	}
	return describedError{answer, printable(description), err}
}

// descriptionOf returns what AWS said of a refusal, or "".
func descriptionOf(err error) string {
	refusal, _ := errors.AsType[describedError](err)
	return refusal.description
}

// printable keeps a text from the network to one short line that cannot steer the terminal.
func printable(text string) string { return ascii.Printable(fmt.Sprintf("%.*s", longestRemark, text)) }
