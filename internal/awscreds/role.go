package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// role is a role to assume, from the options or from a profile.
type role struct {
	Identity
	mfaSerial string
}

func profileRole(p *config.SharedConfig) role {
	r := role{mfaSerial: p.MFASerial, Identity: Identity{
		Profile: p.Profile, RoleARN: p.RoleARN, ExternalID: p.ExternalID, SessionName: p.RoleSessionName,
	}}
	if p.RoleDurationSeconds != nil {
		r.DurationSeconds = int(p.RoleDurationSeconds.Seconds())
	}
	return r
}

// input is the request for the role. With no duration in it, STS gives an hour.
func (r role) input() *sts.AssumeRoleInput {
	in := &sts.AssumeRoleInput{
		RoleArn: &r.RoleARN, RoleSessionName: new(cmp.Or(r.SessionName, DefaultSessionName)),
		ExternalId: optional(r.ExternalID), SourceIdentity: optional(r.SourceIdentity), SerialNumber: optional(r.mfaSerial),
		DurationSeconds: optional(int32(min(r.DurationSeconds, math.MaxInt32))),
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
		r.RoleARN, r.ExternalID, r.SessionName, r.SourceIdentity, strconv.Itoa(r.DurationSeconds), r.mfaSerial,
		strconv.FormatBool(r.ForwardSessionName), strconv.Itoa(len(r.SessionTags)),
	}
	for _, key := range slices.Sorted(maps.Keys(r.SessionTags)) {
		parts = append(parts, key, r.SessionTags[key])
	}
	return s.cacheKey("sts", append(parts, proof...)...)
}

// assume returns the source that assumes a role with base's credentials. Those are fetched even when the role is
// cached, as they are the only proof of who is asking.
func (s *settings) assume(base source, r role) source {
	return source{fmt.Sprintf("role %s, assumed with %s", r.RoleARN, base.name), func(ctx context.Context) (aws.Credentials, error) {
		caller, err := base.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		key := s.roleKey(r, caller.AccessKeyID, caller.SecretAccessKey, caller.SessionToken)
		cache := s.cache
		cache.patient = r.mfaSerial != "" && s.Stdin != nil
		creds, err := cache.get(ctx, key, func() (aws.Credentials, error) { return s.callAssumeRole(ctx, caller, r) })
		if err == nil {
			return creds, nil
		}
		if errorCode(err) == "AccessDenied" {
			return s.afterDenial(ctx, caller, r, err)
		}
		return aws.Credentials{}, explain(err, fmt.Sprintf("assuming %s with %s", r.RoleARN, base.name),
			"check the role's ARN and options; a session can last no longer than the role's maximum, or an hour if another role assumes it")
	}}
}

func (s *settings) callAssumeRole(ctx context.Context, caller aws.Credentials, r role) (aws.Credentials, error) {
	in := r.input()
	if r.ForwardSessionName {
		who, err := s.whoIs(ctx, caller)
		if err != nil {
			return aws.Credentials{}, err
		}
		// A session's user id is "<role id>:<session name>". An IAM user has no session name to forward.
		if _, name, ok := strings.Cut(aws.ToString(who.UserId), ":"); ok {
			in.RoleSessionName = &name
		}
	}
	if r.mfaSerial != "" {
		code, err := s.askMFACode(ctx, r)
		if err != nil {
			return aws.Credentials{}, err
		}
		in.TokenCode = &code
	}
	return call(ctx, s, func(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
		out, err := stsClient(cfg, caller).AssumeRole(ctx, in)
		if err != nil {
			return aws.Credentials{}, err
		}
		return sessionCredentials(out.Credentials), nil
	})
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
	if who, err := s.whoIs(ctx, caller); err == nil {
		name = fmt.Sprintf("%s (%s)", aws.ToString(who.Arn), caller.Source)
		if isSessionOf(aws.ToString(who.Arn), r.RoleARN) {
			r.ForwardSessionName = false // The session keeps its name either way.
			if len(r.RoleOptions()) == 0 && r.mfaSerial == "" {
				return caller, nil
			}
			hint = "the caller already is that role; drop the other role options to sign as it is, or let the role trust itself"
		}
	}
	return aws.Credentials{}, explain(denial, fmt.Sprintf("%s may not assume %s", name, r.RoleARN), hint)
}

func isSessionOf(callerARN, roleARN string) bool {
	caller, callerErr := arn.Parse(callerARN)
	wanted, roleErr := awsname.ParseRole(roleARN)
	return callerErr == nil && roleErr == nil && caller.Partition == wanted.Partition && caller.AccountID == wanted.Account &&
		strings.HasPrefix(caller.Resource, "assumed-role/"+wanted.Name+"/")
}

func (s *settings) whoIs(ctx context.Context, caller aws.Credentials) (*sts.GetCallerIdentityOutput, error) {
	return call(ctx, s, func(ctx context.Context, cfg aws.Config) (*sts.GetCallerIdentityOutput, error) {
		return stsClient(cfg, caller).GetCallerIdentity(ctx, nil)
	})
}

// webIdentity returns the source that trades an OIDC token for a role, as IRSA and CI systems do.
func (s *settings) webIdentity(tokenFile string, r role) source {
	name := fmt.Sprintf("role %s, assumed with the web identity in %s", r.RoleARN, tokenFile)
	return source{name, func(ctx context.Context) (aws.Credentials, error) {
		content, err := os.ReadFile(tokenFile)
		if err != nil {
			return aws.Credentials{}, problem.WithHint(fmt.Errorf("reading the web identity token: %w", err),
				"check AWS_WEB_IDENTITY_TOKEN_FILE, or the profile's web_identity_token_file")
		}
		webToken, in := strings.TrimSpace(string(content)), r.input()
		exchange := func(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
			out, err := sts.NewFromConfig(cfg).AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
				RoleArn: in.RoleArn, RoleSessionName: in.RoleSessionName, DurationSeconds: in.DurationSeconds, WebIdentityToken: &webToken,
			}, func(o *sts.Options) {
				// STS answers so when it fails to reach the token's issuer.
				o.Retryer = retry.AddWithErrorCodes(o.Retryer, "InvalidIdentityToken", "IDPCommunicationError")
			})
			if err != nil {
				return aws.Credentials{}, explain(err, "getting "+name,
					"check that the token is current, and that the role's trust policy names its issuer, audience and subject")
			}
			return sessionCredentials(out.Credentials), nil
		}
		return s.cache.get(ctx, s.roleKey(r, webToken), func() (aws.Credentials, error) { return call(ctx, s, exchange) })
	}}
}

func stsClient(cfg aws.Config, caller aws.Credentials) *sts.Client {
	cfg.Credentials = credentials.StaticCredentialsProvider{Value: caller}
	return sts.NewFromConfig(cfg)
}

func sessionCredentials(c *types.Credentials) aws.Credentials {
	if c == nil {
		return aws.Credentials{}
	}
	return aws.Credentials{
		AccessKeyID: aws.ToString(c.AccessKeyId), SecretAccessKey: aws.ToString(c.SecretAccessKey),
		SessionToken: aws.ToString(c.SessionToken), CanExpire: true, Expires: aws.ToTime(c.Expiration),
	}
}
