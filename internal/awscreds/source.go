package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// source is one place that credentials come from. Making one has no effect until it is asked for them.
type source struct {
	// name reads well after "assumed with".
	name  string
	fetch func(context.Context) (aws.Credentials, error)
}

// Retrieve returns credentials that have not ended.
func (src source) Retrieve(ctx context.Context) (aws.Credentials, error) {
	creds, err := src.fetch(ctx)
	switch {
	case err != nil:
		return aws.Credentials{}, err
	case !creds.HasKeys():
		return aws.Credentials{}, problem.New("got no access key or no secret key from "+src.name, "both are needed")
	case !ascii.IsVisible(creds.AccessKeyID + creds.SecretAccessKey + creds.SessionToken):
		return aws.Credentials{}, problem.New("there is a space, a line end or a character outside ASCII in the credentials from "+src.name,
			"copy them again; a file of variables with Windows line ends is a common cause")
	case creds.Expired():
		return aws.Credentials{}, problem.New(
			fmt.Sprintf("the credentials from %s ended at %s", src.name, creds.Expires.UTC().Format(time.RFC3339)),
			"get new ones, or correct this machine's clock")
	}
	creds.Source = src.name
	return creds, nil
}

func fixedKeys(name string, keys aws.Credentials) source {
	return source{name, func(context.Context) (aws.Credentials, error) { return keys, nil }}
}

// source returns the source of the credentials that sign.
func (s *settings) source() (source, error) {
	base, err := s.baseSource()
	if err != nil || s.RoleARN == "" {
		return base, err
	}
	return s.assume(base, role{Identity: s.Identity}), nil
}

// baseSource takes the first source that is configured. If that one then fails, no other is tried.
func (s *settings) baseSource() (source, error) {
	switch {
	case s.Profile != "":
	case s.Keys != nil:
		return fixedKeys("the keys in the provider's configuration", *s.Keys), nil
	case s.env.Credentials.HasKeys(), os.Getenv("AWS_ACCESS_KEY_ID") != "", os.Getenv("AWS_SECRET_ACCESS_KEY") != "":
		return s.environmentKeys()
	case s.Rules == CLIRules && s.profile.RoleARN != "":
	case s.env.WebIdentityTokenFilePath != "":
		if s.env.RoleARN == "" {
			return source{}, problem.New("AWS_WEB_IDENTITY_TOKEN_FILE is set but AWS_ROLE_ARN is not", "set both or neither")
		}
		return s.webIdentity(s.env.WebIdentityTokenFilePath, profileRole(&config.SharedConfig{
			RoleARN: s.env.RoleARN, RoleSessionName: s.env.RoleSessionName,
		})), nil
	}
	return s.profileSource(&s.profile)
}

func (s *settings) environmentKeys() (source, error) {
	keys := s.env.Credentials
	if !keys.HasKeys() {
		return source{}, problem.New("the environment lacks AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY",
			"set both, or unset both and use a profile")
	}
	// The AWS CLI honours these two and the SDK does not.
	keys.SessionToken = cmp.Or(keys.SessionToken, os.Getenv("AWS_SECURITY_TOKEN"))
	if end := os.Getenv("AWS_CREDENTIAL_EXPIRATION"); end != "" {
		expires, err := time.Parse(time.RFC3339, end)
		if err != nil {
			return source{}, problem.New("AWS_CREDENTIAL_EXPIRATION is not a time", "write it as 2030-01-31T12:00:00Z, or unset it")
		}
		keys.CanExpire, keys.Expires = true, expires
	}
	return fixedKeys("the keys in the environment", keys), nil
}

func (s *settings) profileSource(p *config.SharedConfig) (source, error) {
	var base source
	var err error
	switch {
	case p.Source != nil:
		base, err = s.profileSource(p.Source)
	case p.Credentials.HasKeys():
		base = fixedKeys(fmt.Sprintf("the keys in profile %q", p.Profile), p.Credentials)
	case p.CredentialSource != "":
		base, err = s.namedSource(p)
	case p.WebIdentityTokenFile != "":
		return s.webIdentity(p.WebIdentityTokenFile, profileRole(p)), nil
	case cmp.Or(p.SSOSessionName, p.SSOStartURL, p.SSORegion, p.SSOAccountID, p.SSORoleName) != "":
		base, err = s.sso(p)
	case p.LoginSession != "":
		base = s.consoleLogin(p)
	case p.CredentialProcess != "":
		base = s.process(p)
	case s.files.BlankSetting(p.Profile) != nil:
		err = s.files.BlankSetting(p.Profile)
	case s.inContainer():
		base, err = s.container()
	default:
		base = s.instance(s.nothingFound(p))
	}
	if err != nil || p.RoleARN == "" {
		return base, err
	}
	return s.assume(base, profileRole(p)), nil
}

func (s *settings) namedSource(p *config.SharedConfig) (source, error) {
	switch p.CredentialSource {
	case "Environment":
		return s.environmentKeys()
	case "EcsContainer":
		return s.container()
	case "Ec2InstanceMetadata":
		return s.instance(fmt.Sprintf("profile %q takes its credentials from the EC2 metadata service", p.Profile)), nil
	}
	return source{}, problem.New(fmt.Sprintf("profile %q has the unknown credential_source %q", p.Profile, p.CredentialSource),
		"use Environment, EcsContainer or Ec2InstanceMetadata")
}

// nothingFound lists where credentials were looked for. The metadata service is the last place.
func (s *settings) nothingFound(p *config.SharedConfig) string {
	environment := "the environment (AWS_ACCESS_KEY_ID, AWS_WEB_IDENTITY_TOKEN_FILE), "
	if s.Profile != "" {
		environment = ""
	}
	return fmt.Sprintf("no AWS credentials found in %sprofile %q (%s, %s), a container's endpoint or the EC2 metadata service",
		environment, cmp.Or(p.Profile, "default"), s.files.Config.Path, s.files.Credentials.Path)
}
