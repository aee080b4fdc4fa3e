package awscreds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ssoProfile is a profile's IAM Identity Center settings, from an sso-session section or in the older, inline form.
type ssoProfile struct {
	profile, session, startURL, region, account, roleName string
}

func readSSOProfile(p *config.SharedConfig) (ssoProfile, error) {
	sp := ssoProfile{p.Profile, p.SSOSessionName, p.SSOStartURL, p.SSORegion, p.SSOAccountID, p.SSORoleName}
	if session := p.SSOSession; session != nil {
		sp.startURL, sp.region = session.SSOStartURL, session.SSORegion
	}
	var missing []string
	for _, setting := range [][2]string{
		{"sso_start_url", sp.startURL}, {"sso_region", sp.region}, {"sso_account_id", sp.account}, {"sso_role_name", sp.roleName},
	} {
		if setting[1] == "" {
			missing = append(missing, setting[0])
		}
	}
	hint := "run `aws configure sso --profile " + p.Profile + "`"
	if len(missing) > 0 {
		return sp, problem.New(fmt.Sprintf("profile %q uses SSO but lacks %s", p.Profile, strings.Join(missing, ", ")), hint)
	}
	if cmp.Or(p.SSOStartURL, sp.startURL) != sp.startURL || cmp.Or(p.SSORegion, sp.region) != sp.region {
		return sp, problem.New(fmt.Sprintf("profile %q and its sso-session disagree on sso_start_url or sso_region", p.Profile), hint)
	}
	return sp, nil
}

// sso returns the source that trades the token left by `aws sso login` for a role. That token is part of the cache
// key, so logging out, or in as someone else, takes effect at once.
func (s *settings) sso(p *config.SharedConfig) (source, error) {
	sp, err := readSSOProfile(p)
	if err != nil {
		return source{}, err
	}
	name := fmt.Sprintf("the SSO login of profile %q", sp.profile)
	hint := "run `aws sso login --profile " + sp.profile + "`"
	return source{name, func(ctx context.Context) (aws.Credentials, error) {
		accessToken, err := s.ssoAccessToken(ctx, sp)
		if errors.Is(err, fs.ErrNotExist) {
			return aws.Credentials{}, problem.New(fmt.Sprintf("profile %q is not logged in to SSO", sp.profile), hint)
		} else if err != nil {
			return aws.Credentials{}, explain(err, name+" has expired or cannot be used", hint)
		}
		exchange := func(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
			cfg.Region = sp.region
			out, err := sso.NewFromConfig(cfg).GetRoleCredentials(ctx, &sso.GetRoleCredentialsInput{
				AccessToken: &accessToken, AccountId: &sp.account, RoleName: &sp.roleName,
			})
			if errorCode(err) == "ForbiddenException" {
				return aws.Credentials{}, explain(err, fmt.Sprintf("%s may not use role %s in account %s", name, sp.roleName, sp.account),
					"check the profile's sso_account_id and sso_role_name")
			} else if err != nil || out.RoleCredentials == nil {
				return aws.Credentials{}, explain(cmp.Or(err, errors.New("the answer is empty")), name+" has expired or cannot be used", hint)
			}
			c := out.RoleCredentials
			return aws.Credentials{
				AccessKeyID: aws.ToString(c.AccessKeyId), SecretAccessKey: aws.ToString(c.SecretAccessKey),
				SessionToken: aws.ToString(c.SessionToken), CanExpire: true, Expires: time.UnixMilli(c.Expiration),
			}, nil
		}
		key := s.cacheKey("sso", sp.startURL, sp.region, sp.account, sp.roleName, accessToken)
		return s.cache.get(ctx, key, func() (aws.Credentials, error) { return call(ctx, s, exchange) })
	}}, nil
}

// ssoAccessToken reads the stored login. If it has to be renewed, one process does so and the others read the result.
func (s *settings) ssoAccessToken(ctx context.Context, sp ssoProfile) (string, error) {
	path, err := ssocreds.StandardCachedTokenFilepath(cmp.Or(sp.session, sp.startURL))
	if err != nil {
		return "", err
	}
	stored, err := ssocreds.NewSSOTokenProvider(noRenewal{}, path).RetrieveBearerToken(ctx)
	if !errors.Is(err, errRenewalDue) {
		return stored.Value, err
	}
	defer s.cache.lock(ctx, s.cacheKey("sso_oidc", path))()
	return call(ctx, s, func(ctx context.Context, cfg aws.Config) (string, error) {
		cfg.Region = sp.region
		renewed, err := ssocreds.NewSSOTokenProvider(ssooidc.NewFromConfig(cfg), path).RetrieveBearerToken(ctx)
		return renewed.Value, err
	})
}

var errRenewalDue = errors.New("the SSO login is due for renewal")

// noRenewal stands where the SDK wants a client, to learn whether it needs one.
type noRenewal struct{}

func (noRenewal) CreateToken(context.Context, *ssooidc.CreateTokenInput, ...func(*ssooidc.Options)) (*ssooidc.CreateTokenOutput, error) {
	return nil, errRenewalDue
}

// consoleLogin returns the source that reads the session left by `aws login`, which the SDK keeps fresh in its own file.
func (s *settings) consoleLogin(p *config.SharedConfig) source {
	name := fmt.Sprintf("the console login of profile %q", p.Profile)
	return source{name, func(ctx context.Context) (aws.Credentials, error) {
		creds, err := call(ctx, s, func(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
			path, err := logincreds.StandardCachedTokenFilepath(p.LoginSession, os.Getenv("AWS_LOGIN_CACHE_DIRECTORY"))
			if err != nil {
				return aws.Credentials{}, err
			}
			// A session is renewed in the region that it was made in, which need not be the cluster's.
			cfg.Region = cmp.Or(p.Region, cfg.Region)
			return logincreds.New(signin.NewFromConfig(cfg), path, func(o *logincreds.Options) {
				o.RestrictPermissions = true
			}).Retrieve(ctx)
		})
		if err != nil {
			return creds, explain(err, name+" has expired or cannot be used", "run `aws login --profile "+p.Profile+"`")
		}
		return creds, nil
	}}
}
