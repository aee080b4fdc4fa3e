package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// role is a role to assume, from the options or from a profile.
type role struct {
	identity.Identity
	mfaSerial           string
	fallbackSessionName string
	// Only a role of AssumeRoles has these.
	policy                        string
	policyARNs, transitiveTagKeys []string
}

// roles lists the roles that the options ask for, in the order in which they are assumed.
func (o Options) roles() (chain []role) {
	for _, r := range o.AssumeRoles {
		chain = append(chain, role{
			Identity: r.Flat(), fallbackSessionName: o.FallbackSessionName,
			policy: r.Policy, policyARNs: r.PolicyARNs, transitiveTagKeys: r.TransitiveTagKeys,
		})
	}
	if o.RoleARN != "" {
		chain = append(chain, role{Identity: o.Identity, fallbackSessionName: o.FallbackSessionName})
	}
	return chain
}

// hasChainOptions reports whether the role has one of the options that only a role of AssumeRoles can have.
func (r role) hasChainOptions() bool {
	return r.policy != "" || len(r.policyARNs) > 0 || len(r.transitiveTagKeys) > 0
}

// input is the request for the role. With no duration in it, STS gives an hour.
func (r role) input() *sts.AssumeRoleInput {
	in := &sts.AssumeRoleInput{
		RoleArn: &r.RoleARN, RoleSessionName: new(cmp.Or(r.SessionName, r.fallbackSessionName, identity.DefaultSessionName)),
		ExternalId: optional(r.ExternalID), SourceIdentity: optional(r.SourceIdentity), SerialNumber: optional(r.mfaSerial),
		DurationSeconds: optional(int32(min(r.DurationSeconds, math.MaxInt32))),
		Policy:          optional(r.policy), TransitiveTagKeys: r.transitiveTagKeys,
	}
	for _, policy := range r.policyARNs {
		in.PolicyArns = append(in.PolicyArns, types.PolicyDescriptorType{Arn: &policy})
	}
	for _, key := range slices.Sorted(maps.Keys(r.SessionTags)) {
		in.Tags = append(in.Tags, types.Tag{Key: &key, Value: new(r.SessionTags[key])})
	}
	return in
}

func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// roleKey is the cache key for the role: all that is asked of STS, which STS is asked, and the proof of who asks.
func (s *settings) roleKey(r role, proof ...string) cacheKey {
	parts := []string{
		r.RoleARN, r.ExternalID, cmp.Or(r.SessionName, r.fallbackSessionName), r.SourceIdentity, strconv.Itoa(r.DurationSeconds), r.mfaSerial,
		strconv.FormatBool(r.ForwardSessionName), strconv.Itoa(len(r.SessionTags)),
	}
	for _, key := range slices.Sorted(maps.Keys(r.SessionTags)) {
		parts = append(parts, key, r.SessionTags[key])
	}
	if r.hasChainOptions() { // A role with none keeps the key under which its sessions are already stored.
		parts = append(parts, digest(r.policy, digest(r.policyARNs...), digest(r.transitiveTagKeys...)))
	}
	return s.cacheKey("sts", append(parts, proof...)...)
}

// assume returns the source that assumes a role with base's credentials. Those are fetched even when the role is
// cached, as they are the only proof of who is asking.
func (s *settings) assume(base *source, r role) *source {
	cache := cache{Options: s.Options}
	if cache.login = base.login; r.mfaSerial != "" && s.OpenTerminal != nil {
		cache.slowStep = "asking for the MFA code in its own terminal"
	}
	return &source{Origin: base.assuming(r), login: base.login, fetch: func(ctx context.Context) (aws.Credentials, error) {
		caller, err := base.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		key := s.roleKey(r, caller.AccessKeyID, caller.SecretAccessKey, caller.SessionToken)
		creds, err := cache.get(ctx, key, func(ctx context.Context) (aws.Credentials, error) { return s.callAssumeRole(ctx, caller, r) })
		if isRefusedMFACode(err) {
			return creds, awscall.Explain(err, fmt.Sprintf("STS refused the MFA code of profile %q", r.Profile),
				"check the code and mfa_serial; "+waitForNextCode+" if this one was just used")
		}
		if awscall.Code(err) == "AccessDenied" {
			return s.afterDenial(ctx, caller, r, err)
		}
		return creds, awscall.Explain(err, fmt.Sprintf("assuming %s with %s", r.RoleARN, base.Origin),
			"check the role's ARN and options; a session can last no longer than the role's maximum, or an hour if another role assumes it")
	}}
}

func (s *settings) callAssumeRole(ctx context.Context, caller aws.Credentials, r role) (aws.Credentials, error) {
	cfg, err := s.configAs(caller)
	if err != nil {
		return aws.Credentials{}, err
	}
	client, in := sts.NewFromConfig(cfg), r.input()
	if r.ForwardSessionName {
		who, err := client.GetCallerIdentity(ctx, nil)
		if err != nil {
			return aws.Credentials{}, err
		}
		// A session's user id is "<role id>:<session name>". An IAM user has no session name to forward.
		if _, name, ok := strings.Cut(aws.ToString(who.UserId), ":"); ok {
			in.RoleSessionName = &name
		}
	}
	if r.mfaSerial != "" {
		code, err := s.askMFACode(ctx, r, caller.AccessKeyID)
		if err != nil {
			return aws.Credentials{}, err
		}
		in.TokenCode = &code
	}
	out, err := client.AssumeRole(ctx, in)
	if err != nil {
		return aws.Credentials{}, err
	}
	return s.newSession(out.Credentials, out.ResultMetadata), nil
}

// afterDenial lets a caller that already is the role sign as itself, as CI often is: few roles trust themselves.
// Any option would be lost that way, so with one it fails like any other denial.
func (s *settings) afterDenial(ctx context.Context, caller aws.Credentials, r role, denial error) (aws.Credentials, error) {
	hint := "the role's trust policy and the caller's own policies must allow sts:AssumeRole"
	if len(r.SessionTags) > 0 {
		hint += " and sts:TagSession"
	}
	if r.SourceIdentity != "" {
		hint += " and sts:SetSourceIdentity"
	}
	hint += "; check too any external id or MFA code that the role asks for"
	name := caller.Source
	cfg, _ := s.configAs(caller) // The denied call was made with it.
	if who, err := Caller(ctx, cfg); err == nil {
		name = fmt.Sprintf("%s (%s)", who, caller.Source)
		if awsname.IsSessionOf(who, r.RoleARN) {
			r.ForwardSessionName = false // The session keeps its name either way.
			if len(r.RoleOptions()) == 0 && r.mfaSerial == "" && !r.hasChainOptions() {
				return caller, nil
			}
			hint = "the caller already is that role; drop the other role options to sign as it is, or let the role trust itself"
		}
	}
	return aws.Credentials{}, awscall.Explain(problem.WithCause(denial, problem.RoleDenied), fmt.Sprintf("%s may not assume %s", name, r.RoleARN), hint)
}

func (s *settings) configAs(caller aws.Credentials) (aws.Config, error) {
	cfg, err := s.clientConfig()
	cfg.Credentials = credentials.StaticCredentialsProvider{Value: caller}
	return cfg, err
}

// newSession reads STS's answer. The SDK corrects a wrong clock for its own calls, but a token cannot be helped so.
func (s *settings) newSession(c *types.Credentials, answer middleware.Metadata) aws.Credentials {
	atAWS, _ := awsmiddleware.GetServerTime(answer)
	if gap := awscall.ClockGap(atAWS); gap != "" {
		s.Warnf("%s, and a cluster refuses a token that is 15 minutes out; correct the clock", gap)
	}
	if c == nil {
		return aws.Credentials{}
	}
	return aws.Credentials{
		AccessKeyID: aws.ToString(c.AccessKeyId), SecretAccessKey: aws.ToString(c.SecretAccessKey),
		SessionToken: aws.ToString(c.SessionToken), CanExpire: true, Expires: aws.ToTime(c.Expiration),
	}
}
