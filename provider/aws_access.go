package provider

import (
	"context"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/eksapi"
)

// awsAccess is how one provider reaches AWS. It lives for one preview or update.
type awsAccess struct {
	mu       sync.Mutex
	settings values[providerConfig]
	lookups  map[string]*lookup
}

// lookup is one DescribeCluster, shared by all who ask the same question.
type lookup struct {
	done chan struct{}
	info eksapi.Info
	err  error
}

func (a *awsAccess) configure(config values[providerConfig]) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settings, a.lookups = config, nil
}

func (a *awsAccess) config() values[providerConfig] {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.settings
}

// options says whose credentials a call starts from: the given profile, else the provider's keys,
// its profile, or the SDK's chain.
func (a *awsAccess) options(region string, identity awscreds.Identity) (awscreds.Options, error) {
	options := awscreds.Options{Identity: identity, Region: region}
	config, faults := checkConfig(a.config())
	switch {
	case region == "": // It would default to the machine's.
		return options, errNotKnownYet
	case identity.Profile != "":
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

// describe looks a cluster up, once for each cluster and identity. A failure is remembered too, so
// that many resources do not each wait out the same outage, unless the caller asks to look again.
func (a *awsAccess) describe(ctx context.Context, name, region string, identity awscreds.Identity, again bool) (eksapi.Info, error) {
	options, err := a.options(region, identity)
	if err != nil {
		return eksapi.Info{}, err
	}
	shared, mine := a.claim(fmt.Sprintf("%q %q %#v", name, region, identity), again)
	if mine {
		defer close(shared.done)
		shared.info, shared.err = describeCluster(ctx, name, options)
		return shared.info, shared.err
	}
	select {
	case <-shared.done:
		return shared.info, shared.err
	case <-ctx.Done():
		return eksapi.Info{}, ctx.Err()
	}
}

// claim returns the look-up for a question, and whether it falls to the caller to make it.
func (a *awsAccess) claim(question string, again bool) (shared *lookup, mine bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if shared = a.lookups[question]; shared != nil && (!again || !shared.cameToNothing()) {
		return shared, false
	}
	if a.lookups == nil {
		a.lookups = map[string]*lookup{}
	}
	a.lookups[question] = &lookup{done: make(chan struct{})}
	return a.lookups[question], true
}

func (l *lookup) cameToNothing() bool {
	select {
	case <-l.done:
		return l.err != nil || l.info.Reachable() != nil
	default:
		return false
	}
}

func describeCluster(ctx context.Context, name string, options awscreds.Options) (eksapi.Info, error) {
	config, err := awscreds.LoadConfig(ctx, options)
	if err != nil {
		return eksapi.Info{}, err
	}
	return eksapi.NewEKS(config).Describe(ctx, name)
}
