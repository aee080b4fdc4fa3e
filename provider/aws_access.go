package provider

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// awsAccess is how one provider reaches AWS. It lives for one preview or update.
type awsAccess struct {
	mu       sync.Mutex
	settings values[providerConfig]

	clusters    memo[eksapi.Info]
	authorities memo[[]eksapi.CertificateAuthority]
}

// question says which cluster to ask EKS about, and who asks.
type question struct {
	cluster, region string
	who             identity.Identity
	rules           identity.Rules
}

func (q question) key() string {
	return fmt.Sprintf("%#v", q)
}

func (a *awsAccess) configure(config values[providerConfig]) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settings = config
	a.clusters.reset()
	a.authorities.reset()
}

func (a *awsAccess) config() values[providerConfig] {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.settings
}

// options says whose credentials a call starts from: the given profile, else the provider's keys,
// its profile, or the machine's. Warnings go to the engine.
func (a *awsAccess) options(ctx context.Context, region string, who identity.Identity) (awscreds.Options, error) {
	options := awscreds.Options{Identity: who, Region: region, Warn: func(text string) { warn(ctx, "%s", text) }}
	config, faults := checkConfig(a.config())
	switch {
	case region == "": // It would default to the machine's.
		return options, errNotKnownYet
	case who.Profile != "":
	case len(faults) > 0:
		// Not wrapped: these are not faults in the caller's own inputs.
		return options, fmt.Errorf("in the provider's configuration, %s", invalid(faults).Error())
	case config.raw.HasComputed():
		return options, errNotKnownYet
	case config.V.AccessKey != "":
		options.Keys = &aws.Credentials{AccessKeyID: config.V.AccessKey, SecretAccessKey: config.V.SecretKey, SessionToken: config.V.Token}
	default:
		options.Profile = config.V.Profile
	}
	return options, nil
}

func (a *awsAccess) client(ctx context.Context, asked question) (*eksapi.EKS, error) {
	options, err := a.options(ctx, asked.region, asked.who)
	if err != nil {
		return nil, err
	}
	options.Rules = asked.rules
	config, err := awscreds.LoadConfig(ctx, options)
	if err != nil {
		return nil, err
	}
	return eksapi.NewEKS(config), nil
}

// describe looks a cluster up, once for each question.
func (a *awsAccess) describe(ctx context.Context, asked question) (eksapi.Info, error) {
	return a.clusters.do(ctx, asked.key(), func() (eksapi.Info, error) {
		client, err := a.client(ctx, asked)
		if err != nil {
			return eksapi.Info{}, err
		}
		return client.Describe(ctx, asked.cluster)
	})
}

// forgetFailures lets describe try again what came to nothing, for a caller that cannot go on without an answer.
func (a *awsAccess) forgetFailures() {
	a.clusters.forget(func(info eksapi.Info, err error) bool { return err != nil || info.Reachable() != nil })
}

// authoritiesTimeout is short because the answer only adds dates to a warning.
const authoritiesTimeout = 10 * time.Second

// certificateAuthorities lists a cluster's CAs, or returns nil if EKS will not say.
func (a *awsAccess) certificateAuthorities(ctx context.Context, asked question) []eksapi.CertificateAuthority {
	ctx, stop := context.WithTimeout(ctx, authoritiesTimeout)
	defer stop()
	listed, _ := a.authorities.do(ctx, asked.key(), func() ([]eksapi.CertificateAuthority, error) {
		client, err := a.client(ctx, asked)
		if err != nil {
			return nil, err
		}
		return client.CertificateAuthorities(ctx, asked.cluster)
	})
	return listed
}
