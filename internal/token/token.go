// Package token finds AWS credentials and signs EKS tokens with them.
//
// The AWS SDK reads the settings and talks to each source of credentials, but the chain of sources is put together
// here. The SDK's own chain cannot be cached link by link, hands stdin to a credential_process, quotes that program's
// output in errors, and passes over half-set keys or an unreadable file to sign as someone else.
//
// Everything reads the process's environment, and is safe for concurrent use.
package token

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/signer"
)

// Options says who signs, and what may be done to get their credentials.
type Options struct {
	signer.Identity
	// Region defaults to the environment's, then the profile's.
	Region string
	// Keys are used in place of the environment's credentials, unless Profile is set.
	Keys *aws.Credentials
	// ForwardSessionName names the role's session after the caller's own.
	ForwardSessionName bool
	// AWSCLIOrder settles the one point on which the AWS CLI and the SDK differ: for the CLI, a role in the
	// environment's profile wins over a web identity in the environment.
	AWSCLIOrder bool
	// NoCache keeps the cache on disk from being read or written.
	NoCache bool
	// Stdin is where a person answers prompts. If it is nil, nothing is asked.
	Stdin io.Reader
	// Stderr gets prompts, warnings and what a credential_process prints there. If it is nil, they are dropped.
	Stderr io.Writer
}

func (o Options) warn(format string, args ...any) {
	if o.Stderr != nil {
		_, _ = fmt.Fprintf(o.Stderr, "warning: "+format+"\n", args...)
	}
}

// Token is a bearer token for one cluster.
type Token struct {
	Value string
	// Expires is a little before the cluster stops accepting it.
	Expires time.Time
}

// Get signs a token for the cluster with that name, or for an Outposts cluster with that id.
func Get(ctx context.Context, clusterID string, opts Options) (Token, error) {
	if err := CheckClusterID(clusterID); err != nil {
		return Token{}, fmt.Errorf("the cluster's name %w", err)
	}
	s, src, err := prepareToSign(ctx, opts)
	if err != nil {
		return Token{}, err
	}
	creds, err := src.Retrieve(ctx)
	if err != nil {
		return Token{}, err
	}
	tok, err := sign(ctx, clusterID, creds, s.endpoint(), time.Now())
	if len(tok.Value) > signer.MaxTokenBytes {
		opts.warn("the token is %d bytes and clusters refuse one over %d: the session token of %s is %d bytes, "+
			"which fewer or shorter session tags and session policies would reduce",
			len(tok.Value), signer.MaxTokenBytes, src.name, len(creds.SessionToken))
	}
	return tok, err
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
	inMemory := aws.NewCredentialsCache(src, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = expiryMargin })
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

// CheckClusterID refuses a name that could not travel in the header that is signed.
func CheckClusterID(id string) error {
	if id == "" || id[0] == '-' || !isVisibleASCII(id) {
		return problem.New(`is empty, starts with "-", or has a space or a character outside ASCII`, "give it as EKS lists it")
	}
	return nil
}

func isVisibleASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
