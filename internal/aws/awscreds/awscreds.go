// Package awscreds finds the AWS credentials of whoever signs.
//
// It reads the environment and the profile as the AWS CLI does, and picks a source from the table in order.go. The SDK
// talks to each source, but its own chain is not used: that reads the files by other rules, cannot be cached link by
// link, and passes over half-set keys or an unreadable file to sign as someone else.
//
// Options and the environment make an identity.Signer. With the AWS files, that gives a source, whose Origin says whose
// credentials it has. Nothing is called or run until the source is asked for them. Every error has a problem.Cause,
// unless the caller cancelled.
//
// Everything here is safe for concurrent use.
package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ExpiryMargin is how long before their end credentials count as ended. It allows for a clock that is behind.
const ExpiryMargin = time.Minute

// Options says who signs, and what may be done to get their credentials.
type Options struct {
	identity.Identity
	// Region defaults to the environment's, then the profile's.
	Region string
	// Keys are used in place of the environment's credentials, unless Profile is set.
	Keys  *aws.Credentials
	Rules identity.Rules
	// FallbackSessionName replaces DefaultSessionName for RoleARN. Unlike SessionName it is not something that the
	// user asked for, so a caller that already is the role may still sign as itself.
	FallbackSessionName string
	// Env is laid over the process's environment, as client-go does with an exec block's env.
	Env map[string]string
	// NoCache keeps the cache on disk from being read or written.
	NoCache bool
	// CacheProcess lets the cache keep what a credential_process gives, if that has an expiry.
	CacheProcess bool
	// OpenTerminal returns where a person can be asked, or nil if nowhere. It is called only when there is an MFA code
	// to ask for or a credential_process to run, and may be called many times. If it is nil, nobody is asked.
	OpenTerminal func() *Terminal
	// AutoLogin opens the browser when an SSO login has ended, and goes on once the person has logged in. It never does
	// so in CI, or while doctor or the provider runs the exec block.
	AutoLogin bool
	// WaitingForPerson, if set, is called when a wait starts that is not AWS's doing: for an MFA code, for a
	// credential_process, for a login, or for another process that is at one of these. done is called at its end.
	WaitingForPerson func() (done func())
	// Stderr gets what a credential_process prints there, and the address of an automatic login. If it is nil, that is dropped.
	Stderr io.Writer
	// Warn gets each warning. If it is nil, they go to Stderr.
	Warn func(text string)
	// BeforeWaiting, if set, is called before a call, a lock or a program. Keys at hand and a cached session need none.
	BeforeWaiting func()
}

func (o Options) beforeWaiting() {
	if o.BeforeWaiting != nil {
		o.BeforeWaiting()
	}
}

// Warnf gives a warning.
func (o Options) Warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	} else if o.Stderr != nil {
		_, _ = fmt.Fprintf(o.Stderr, "warning: "+format+"\n", args...)
	}
}

// LoadConfig returns a configuration for AWS clients that signs as Retrieve would, and calls as awscall says.
// Credentials are fetched at their first use, and their Source is the text of their Origin.
func LoadConfig(_ context.Context, opts Options) (aws.Config, error) {
	s, src, err := prepareToSign(opts)
	if err != nil {
		return aws.Config{}, err
	}
	cfg, err := s.clientConfig()
	if err != nil {
		return aws.Config{}, s.settingsFault(err)
	}
	cfg.Credentials = &inMemory{source: src}
	return cfg, nil
}

// chooseSource reads the settings and picks the source of credentials.
func chooseSource(opts Options) (*settings, *source, error) {
	if faults := opts.Faults(); len(faults) > 0 {
		return nil, nil, problem.WithCause(problem.New(faults[0].Path+" "+faults[0].Cause, faults[0].Fix), problem.WrongUsage)
	}
	s, err := loadSettings(opts)
	if err != nil {
		return nil, nil, err
	}
	src, err := s.source()
	return s, src, s.settingsFault(err)
}

// prepareToSign is chooseSource for settings that must give a region.
func prepareToSign(opts Options) (*settings, *source, error) {
	s, src, err := chooseSource(opts)
	if s != nil {
		err = cmp.Or(s.requireRegion(), err)
	}
	return s, src, err
}

// SigningKeys is all that signing a request takes.
type SigningKeys struct {
	aws.Credentials
	Region string
	// FIPS and DualStack choose among a service's public hosts.
	FIPS, DualStack bool
}

// Retrieve gets the credentials of whoever signs. Under the SDK's rules it warns if the AWS CLI would pick others.
func Retrieve(ctx context.Context, opts Options) (SigningKeys, error) {
	s, src, err := prepareToSign(opts)
	if err != nil {
		return SigningKeys{}, err
	}
	s.warnIfTheCLIDiffers()
	creds, err := src.Retrieve(ctx)
	return SigningKeys{Credentials: creds, Region: s.region, FIPS: s.useFIPS(), DualStack: s.useDualStack()}, err
}

// Caller asks STS who cfg signs as.
func Caller(ctx context.Context, cfg aws.Config) (arn.ARN, error) {
	// Credentials come first: getting them may wait for a person, which no call's deadline allows for.
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return arn.ARN{}, err
	}
	who, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return arn.ARN{}, fetchFault(ctx, awscall.Explain(err, "asking STS who signs", "check the credentials"))
	}
	return arn.Parse(aws.ToString(who.Arn))
}
