package provider

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/memo"
)

// awsAccess is how one provider reaches AWS. It lives for one preview or update.
type awsAccess struct {
	mu       sync.Mutex
	settings values[providerConfig]
	// stackIdentity is awsIdentityInConfig, for the stack that the engine's requests name.
	stackIdentity func() string

	clusters    memo.Memo[queryKey, eksapi.Info]
	authorities memo.Memo[queryKey, []eksapi.CertificateAuthority]
}

// clusterQuery says which cluster to ask EKS about, and who asks.
type clusterQuery struct {
	cluster, region string
	who             identity.Identity
	rules           identity.Rules
}

// queryKey is a clusterQuery in a form that == can compare.
type queryKey struct {
	cluster, region string
	signer          identity.Signer
}

func (q clusterQuery) key() queryKey {
	return queryKey{q.cluster, q.region, identity.NewSigner(q.who, q.rules, nil)}
}

func (a *awsAccess) configure(config values[providerConfig]) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settings = config
	a.clusters.Reset()
	a.authorities.Reset()
}

func (a *awsAccess) config() values[providerConfig] {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.settings
}

// noteStack learns the stack's name from the URN in any request. A function's request has none, but the provider's has.
func (a *awsAccess) noteStack(resource urn.URN) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stackIdentity == nil && resource.IsValid() {
		a.stackIdentity = sync.OnceValue(func() string { return awsIdentityInConfig(resource.Stack()) })
	}
}

// awsIdentity says how the stack's configuration may give the AWS provider an identity, or returns "".
func (a *awsAccess) awsIdentity() string {
	a.mu.Lock()
	read := a.stackIdentity
	a.mu.Unlock()
	if read == nil {
		return ""
	}
	return read()
}

// credentialOptions chooses the credentials that a call starts from. The first of these that is set wins: the profile
// in who, the provider's keys, the provider's profile, and this machine's own credentials.
func (a *awsAccess) credentialOptions(ctx context.Context, region string, who identity.Identity) (awscreds.Options, error) {
	options := awscreds.Options{Identity: who, Region: region, Warn: func(text string) { warn(ctx, "%s", text) }}
	config, faults := checkConfig(a.config())
	switch {
	case region == "": // awscreds would fall back to this machine's region.
		return options, errNotKnownYet
	case who.Profile != "":
	case len(faults) > 0:
		// Wrapping these faults would report them as faults in the caller's own inputs.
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

func (a *awsAccess) eksClient(ctx context.Context, query clusterQuery) (*eksapi.EKS, error) {
	options, err := a.credentialOptions(ctx, query.region, query.who)
	if err != nil {
		return nil, err
	}
	options.Rules = query.rules
	config, err := awscreds.LoadConfig(ctx, options)
	if err != nil {
		return nil, err
	}
	return eksapi.NewEKS(config), nil
}

// describe asks EKS about a cluster now.
func (a *awsAccess) describe(ctx context.Context, query clusterQuery) (eksapi.Info, error) {
	client, err := a.eksClient(ctx, query)
	if err != nil {
		return eksapi.Info{}, err
	}
	return client.Describe(ctx, query.cluster)
}

// describeOnce is describe, with one call for each query in a preview or update. Use it only for what lasts that long,
// such as the endpoint and the CA. A cluster's status and version can change within one update.
func (a *awsAccess) describeOnce(ctx context.Context, query clusterQuery) (eksapi.Info, error) {
	return a.clusters.Do(ctx, query.key(), func() (eksapi.Info, error) { return a.describe(ctx, query) })
}

// forgetFailures makes describeOnce ask again about each cluster for which it got no endpoint.
func (a *awsAccess) forgetFailures() {
	a.clusters.Forget(func(info eksapi.Info, err error) bool { return err != nil || info.Reachable() != nil })
}

// authoritiesTimeout is short because the answer only adds dates to a warning.
const authoritiesTimeout = 10 * time.Second

// certificateAuthorities lists a cluster's CAs, or returns nil if EKS will not say.
func (a *awsAccess) certificateAuthorities(ctx context.Context, query clusterQuery) []eksapi.CertificateAuthority {
	listed, _ := a.authorities.Do(ctx, query.key(), func() ([]eksapi.CertificateAuthority, error) {
		ctx, stop := context.WithTimeout(ctx, authoritiesTimeout)
		defer stop()
		client, err := a.eksClient(ctx, query)
		if err != nil {
			return nil, err
		}
		return client.CertificateAuthorities(ctx, query.cluster)
	})
	return listed
}
