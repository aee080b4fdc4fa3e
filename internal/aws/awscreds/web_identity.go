package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// findWebIdentityAsCLI takes each of the three settings from the environment if it is there, else from the profile.
func findWebIdentityAsCLI(s *settings, at place) (*source, error) {
	var fault error
	var profile string // It stays empty if the profile gives none of the three.
	setting := func(variable identity.Variable, name string) string {
		if value, set := s.signer.Lookup(variable); set && s.heedsEnvironment(at) {
			return value
		}
		if fault = cmp.Or(fault, at.Check(name)); at.Has(name) {
			profile = at.Name
		}
		return at.Text(name)
	}
	tokenFile := setting(identity.WebIdentityTokenFile, "web_identity_token_file")
	if tokenFile == "" {
		return nil, nil
	}
	roleARN, session := setting(identity.WebIdentityRole, "role_arn"), setting(identity.WebIdentitySession, "role_session_name")
	src, err := s.webIdentity(tokenFile, role{Identity: identity.Identity{Profile: profile, RoleARN: roleARN, SessionName: session}})
	return src, cmp.Or(fault, err)
}

func findExportedWebIdentity(s *settings, at place) (*source, error) {
	tokenFile := s.signer.Get(identity.WebIdentityTokenFile)
	if tokenFile == "" || !s.heedsEnvironment(at) {
		return nil, nil
	}
	return s.webIdentity(tokenFile, role{Identity: identity.Identity{
		RoleARN: s.signer.Get(identity.WebIdentityRole), SessionName: s.signer.Get(identity.WebIdentitySession),
	}})
}

func findProfileWebIdentity(s *settings, at place) (*source, error) {
	tokenFile := at.Text("web_identity_token_file")
	if tokenFile == "" {
		return nil, nil
	}
	r, err := profileRole(at)
	if err = cmp.Or(err, at.Check("web_identity_token_file")); err != nil {
		return nil, err
	}
	return s.webIdentity(tokenFile, r)
}

// webIdentity returns the source that trades an OIDC token for a role, as IRSA and CI systems do.
func (s *settings) webIdentity(tokenFile string, r role) (*source, error) {
	if r.RoleARN == "" {
		return nil, problem.New("a web identity token file is set but AWS_ROLE_ARN is not, or the profile lacks role_arn", "set both or neither")
	}
	origin := Origin{Kind: WebIdentity, where: tokenFile}.assuming(r)
	return &source{Origin: origin, fetch: func(ctx context.Context) (aws.Credentials, error) {
		content, err := os.ReadFile(tokenFile)
		if err != nil {
			return aws.Credentials{}, problem.WithHint(fmt.Errorf("reading the web identity token: %w", err),
				"check AWS_WEB_IDENTITY_TOKEN_FILE, or the profile's web_identity_token_file")
		}
		webToken := strings.TrimSpace(string(content))
		return cache{Options: s.Options}.get(ctx, s.roleKey(r, webToken), func(ctx context.Context) (aws.Credentials, error) {
			creds, err := s.callWithWebIdentity(ctx, r.input(), webToken)
			if awscall.Code(err) == "AccessDenied" {
				err = problem.WithCause(err, problem.RoleDenied)
			}
			return creds, awscall.Explain(err, "getting "+origin.String(),
				"check that the token is current, and that the role's trust policy names its issuer, audience and subject")
		})
	}}, nil
}

func (s *settings) callWithWebIdentity(ctx context.Context, in *sts.AssumeRoleInput, webToken string) (aws.Credentials, error) {
	cfg, err := s.clientConfig()
	if err != nil {
		return aws.Credentials{}, err
	}
	out, err := sts.NewFromConfig(cfg).AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
		RoleArn: in.RoleArn, RoleSessionName: in.RoleSessionName, DurationSeconds: in.DurationSeconds, WebIdentityToken: &webToken,
	}, func(o *sts.Options) {
		// STS answers so when it fails to reach the token's issuer.
		o.Retryer = retry.AddWithErrorCodes(o.Retryer, "InvalidIdentityToken", "IDPCommunicationError")
	})
	if err != nil {
		return aws.Credentials{}, err
	}
	return s.newSession(out.Credentials, out.ResultMetadata), nil
}
