// Package awscreds finds the AWS credentials of whoever signs.
//
// The AWS SDK reads the settings and talks to each source of credentials, but the chain of sources is put together
// here. The SDK's own chain cannot be cached link by link, hands stdin to a credential_process, quotes that program's
// output in errors, and passes over half-set keys or an unreadable file to sign as someone else.
//
// Everything reads the process's environment, and is safe for concurrent use.
package awscreds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// ExpiryMargin is how long before their end credentials count as ended. It allows for a clock that is behind.
const ExpiryMargin = time.Minute

// Rules says whose rules pick the source of credentials where the AWS CLI's and the Go SDK's differ.
type Rules int

const (
	// SDKRules are those of aws-iam-authenticator and of `eksauth token`.
	SDKRules Rules = iota
	// CLIRules are those of the AWS CLI and of `eksauth eks get-token`.
	CLIRules
)

// Options says who signs, and what may be done to get their credentials.
type Options struct {
	Identity
	// Region defaults to the environment's, then the profile's.
	Region string
	// Keys are used in place of the environment's credentials, unless Profile is set.
	Keys  *aws.Credentials
	Rules Rules
	// FallbackSessionName replaces DefaultSessionName for RoleARN. Unlike SessionName it is not something that the
	// user asked for, so a caller that already is the role may still sign as itself.
	FallbackSessionName string
	// Env is laid over the process's environment, as client-go does with an exec block's env.
	Env map[string]string
	// NoCache keeps the cache on disk from being read or written.
	NoCache bool
	// Stdin is where a person answers prompts. If it is nil, nothing is asked.
	Stdin io.Reader
	// Stderr gets prompts and what a credential_process prints there. If it is nil, they are dropped.
	Stderr io.Writer
	// Warn gets each warning. If it is nil, they go to Stderr.
	Warn func(text string)
}

// Warnf gives a warning.
func (o Options) Warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	} else if o.Stderr != nil {
		_, _ = fmt.Fprintf(o.Stderr, "warning: "+format+"\n", args...)
	}
}

// LoadConfig returns a configuration for AWS clients that signs as Get would. Credentials are fetched at their first
// use, within a deadline of their own, and their Source is what Describe returns. Each attempt at a call has a
// deadline; throttling, server errors and broken replies are retried.
func LoadConfig(ctx context.Context, opts Options) (aws.Config, error) {
	s, src, err := prepareToSign(ctx, opts)
	if err != nil {
		return aws.Config{}, err
	}
	cfg, err := s.clientConfig(ctx)
	if err != nil {
		return aws.Config{}, err
	}
	inMemory := aws.NewCredentialsCache(src, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = ExpiryMargin })
	cfg.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		creds, err := inMemory.Retrieve(ctx)
		// The SDK puts "failed to refresh cached credentials" before our error, even when there never were any.
		return creds, cmp.Or(errors.Unwrap(err), err)
	})
	return cfg, nil
}

// prepareToSign reads the settings, which must give a region, and chooses the source of credentials.
func prepareToSign(ctx context.Context, opts Options) (*settings, source, error) {
	s, err := loadSettings(ctx, opts)
	if err != nil {
		return nil, source{}, err
	}
	if err := s.requireRegion(); err != nil {
		return nil, source{}, err
	}
	src, err := s.source()
	return s, src, err
}

// Describe says in words where the credentials would come from, such as
// `role arn:aws:iam::111122223333:role/deployer, assumed with the keys in profile "ops"`. It makes no call.
func Describe(ctx context.Context, opts Options) (string, error) {
	s, err := loadSettings(ctx, opts)
	if err != nil {
		return "", err
	}
	src, err := s.source()
	return src.name, err
}

// Signer is all that signing a request takes.
type Signer struct {
	aws.Credentials
	Region string
	// FIPS and DualStack choose among a service's public hosts.
	FIPS, DualStack bool
}

// Retrieve gets the credentials of whoever signs.
func Retrieve(ctx context.Context, opts Options) (Signer, error) {
	s, src, err := prepareToSign(ctx, opts)
	if err != nil {
		return Signer{}, err
	}
	creds, err := src.Retrieve(ctx)
	return Signer{
		Credentials: creds, Region: s.region,
		FIPS:      cmp.Or(s.env.UseFIPSEndpoint, s.profile.UseFIPSEndpoint) == aws.FIPSEndpointStateEnabled,
		DualStack: cmp.Or(s.env.UseDualStackEndpoint, s.profile.UseDualStackEndpoint) == aws.DualStackEndpointStateEnabled,
	}, err
}
