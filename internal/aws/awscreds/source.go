package awscreds

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// source is one place that credentials come from. Making one has no effect until it is asked for them.
type source struct {
	Origin
	fetch func(context.Context) (aws.Credentials, error)
	// login is the SSO login that the credentials go back to, if any.
	login *sso.Portal
	// isLastResort marks the EC2 instance's role when no setting names it. This machine may be no instance at all.
	isLastResort bool
}

// Retrieve returns credentials that have not ended.
func (src *source) Retrieve(ctx context.Context) (aws.Credentials, error) {
	creds, err := src.fetch(ctx)
	if err == nil {
		err = src.check(creds)
	}
	if err != nil {
		return aws.Credentials{}, fetchFault(ctx, err)
	}
	creds.Source = src.String()
	return creds, nil
}

// fetchFault gives a cause to a failure that has none more exact. Being cancelled says nothing about the credentials.
func fetchFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return problem.WithCause(err, problem.BadCredentials)
}

// check refuses credentials that could not sign.
func (o Origin) check(creds aws.Credentials) error {
	switch {
	case !creds.HasKeys():
		return problem.New("got no access key or no secret key from "+o.String(), "both are needed")
	case !ascii.IsVisible(creds.AccessKeyID + creds.SecretAccessKey + creds.SessionToken):
		return problem.New("there is a space, a line end or a character outside ASCII in the credentials from "+o.String(),
			"copy them again; a file of variables with Windows line ends is a common cause")
	case creds.Expired():
		return problem.New(
			fmt.Sprintf("the credentials from %s ended at %s, %s ago by this machine's clock", o,
				creds.Expires.UTC().Format(time.RFC3339), time.Since(creds.Expires).Round(time.Second)),
			"get new ones, or correct this machine's clock")
	}
	return nil
}
