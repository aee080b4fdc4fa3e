// Package ekstoken signs a Go program in to an Amazon EKS cluster, with no kubeconfig and no token program.
//
// A [Source] gives tokens that renew themselves. With client-go, pass its Wrap method to a rest.Config:
//
//	source, err := ekstoken.NewSource(ekstoken.Options{ClusterName: "orchid", Region: "eu-west-1"})
//	if err != nil {
//		return err
//	}
//	config := &rest.Config{Host: endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
//	config.Wrap(source.Wrap)
//
// It finds AWS credentials as `eksauth token` does, in the order of the AWS SDK for Go, and shares that command's cache
// of role and SSO sessions on disk. It never prompts, prints or opens a browser. It starts a process only if the AWS
// profile has a credential_process.
package ekstoken

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Options says which cluster tokens are for, and who signs them. Name the fields that you set, as more may be added.
type Options struct {
	// ClusterName is the cluster's name or ARN, or the id of a local cluster on an Outpost. It is required.
	ClusterName string
	// Region defaults to the one in the ARN, then AWS_REGION, AWS_DEFAULT_REGION and the profile's.
	Region string
	// Profile names the AWS profile that signs. It wins over keys in the environment.
	Profile string
	// RoleARN names a role to assume first.
	RoleARN string
	// ExternalID and SessionName apply to that role. The session's name defaults to EKSGetTokenAuth.
	ExternalID, SessionName string

	_ struct{}
}

// Token is a bearer token for one cluster. Keep it as secret as a password.
type Token struct {
	Value string
	// Expires is a little before the cluster stops accepting the token, and at most 14 minutes after it was signed.
	Expires time.Time
}

// Source gives tokens for one cluster. It is safe for concurrent use. Make one with NewSource.
type Source struct {
	cluster string
	signing awscreds.Options
	current atomic.Pointer[Token]
	// renewing is a lock that a caller can stop waiting for.
	renewing chan struct{}
}

// NewSource checks the options and returns a Source. It does not look for credentials until a token is needed.
func NewSource(opts Options) (*Source, error) {
	target := authenticator.Target{ClusterName: opts.ClusterName, Region: opts.Region}
	id := identity.Identity{Profile: opts.Profile, RoleARN: opts.RoleARN, ExternalID: opts.ExternalID, SessionName: opts.SessionName}
	var faults []error
	for _, fault := range append(target.Faults(), id.Faults()...) {
		field := strings.NewReplacer("Arn", "ARN", "Id", "ID").Replace(strings.ToUpper(fault.Path[:1]) + fault.Path[1:])
		faults = append(faults, fmt.Errorf("ekstoken: %s %s; %s", field, fault.Cause, fault.Fix))
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	region := cmp.Or(opts.Region, awsname.ClusterRegion(opts.ClusterName))
	return &Source{
		cluster:  target.Name(),
		signing:  awscreds.Options{Identity: id, Rules: identity.SDKRules, Region: region},
		renewing: make(chan struct{}, 1),
	}, nil
}

// Token returns a token that has not expired, and signs a new one when it has to. Call it for each use.
func (s *Source) Token(ctx context.Context) (Token, error) {
	tok, err := s.token(ctx)
	if err != nil {
		return Token{}, err
	}
	return *tok, nil
}

func (s *Source) token(ctx context.Context) (*Token, error) {
	if tok := s.unexpired(); tok != nil {
		return tok, nil
	}
	select {
	case s.renewing <- struct{}{}:
		defer func() { <-s.renewing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if tok := s.unexpired(); tok != nil { // Another caller renewed it while this one waited.
		return tok, nil
	}
	signed, err := token.Get(ctx, s.cluster, s.signing)
	if err != nil {
		if hint := problem.Hint(err); hint != "" {
			err = fmt.Errorf("%w; %s", err, hint)
		}
		return nil, fmt.Errorf("ekstoken: %w", err)
	}
	tok := &Token{Value: signed.Value, Expires: signed.Expires}
	s.current.Store(tok)
	return tok, nil
}

func (s *Source) unexpired() *Token {
	if tok := s.current.Load(); tok != nil && time.Now().Before(tok.Expires) {
		return tok
	}
	return nil
}

// Wrap returns a RoundTripper that sets each request's Authorization header to a token and passes the request to next,
// or to http.DefaultTransport if next is nil. After an answer of 401, the following request gets a new token. A
// redirect to another server gets none.
func (s *Source) Wrap(next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return &transport{source: s, next: next}
}
