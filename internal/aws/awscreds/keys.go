package awscreds

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	accessKeySetting = "aws_access_key_id"
	secretKeySetting = "aws_secret_access_key"
)

func fixedKeys(name string, keys aws.Credentials) *source {
	return &source{name: name, fetch: func(context.Context) (aws.Credentials, error) { return keys, nil }}
}

// sessionToken picks between the token's two names. The AWS CLI prefers the older.
func (o Options) sessionToken(session, security string) string {
	if o.Rules == identity.CLIRules {
		return cmp.Or(security, session)
	}
	return cmp.Or(session, security)
}

// exportedKeys returns what the environment holds. Only the SDK knows the keys' shorter names.
func (o Options) exportedKeys() aws.Credentials {
	keys := aws.Credentials{
		AccessKeyID: o.getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: o.getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken: o.sessionToken(o.getenv("AWS_SESSION_TOKEN"), o.getenv("AWS_SECURITY_TOKEN")),
	}
	withShortNames := keys
	withShortNames.AccessKeyID = cmp.Or(keys.AccessKeyID, o.getenv("AWS_ACCESS_KEY"))
	withShortNames.SecretAccessKey = cmp.Or(keys.SecretAccessKey, o.getenv("AWS_SECRET_KEY"))
	if o.Rules == identity.SDKRules && withShortNames.HasKeys() {
		return withShortNames
	}
	return keys
}

// hasExportedKeys counts half a pair, which is then refused. The AWS CLI does not notice a secret key alone.
func (o Options) hasExportedKeys() bool {
	keys := o.exportedKeys()
	return keys.AccessKeyID != "" || keys.SecretAccessKey != "" && o.Rules == identity.SDKRules
}

func findExportedKeys(s *settings, at place) (*source, error) {
	if !s.heedsEnvironment(at) || !s.hasExportedKeys() {
		return nil, nil
	}
	return s.environmentKeys()
}

func (s *settings) environmentKeys() (*source, error) {
	keys := s.exportedKeys()
	if !keys.HasKeys() {
		return nil, problem.New("the environment lacks AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY",
			"set both, or unset both and use a profile")
	}
	if end := s.getenv("AWS_CREDENTIAL_EXPIRATION"); end != "" {
		expires, err := awstime.Parse(end)
		if err != nil {
			return nil, problem.WithHint(fmt.Errorf("AWS_CREDENTIAL_EXPIRATION %w", err), "correct or unset it")
		}
		keys.CanExpire, keys.Expires = true, expires
	}
	return fixedKeys("the keys in the environment", keys), nil
}

func findCredentialsFileKeys(s *settings, at place) (*source, error) {
	return s.keysIn(at.InCredentials, fmt.Sprintf("profile %q", at.Name))
}

func findConfigFileKeys(s *settings, at place) (*source, error) {
	return s.keysIn(at.InConfig, fmt.Sprintf("profile %q", at.Name))
}

// keysIn returns the keys of one section. As in the environment, the AWS CLI does not notice a secret key alone.
func (s *settings) keysIn(section awsprofile.Settings, where string) (*source, error) {
	keys := aws.Credentials{
		AccessKeyID: section.Word(accessKeySetting), SecretAccessKey: section.Word(secretKeySetting),
		SessionToken: s.sessionToken(section.Word("aws_session_token"), section.Word("aws_security_token")),
	}
	if !s.counts(section, accessKeySetting) && (s.Rules == identity.CLIRules || keys.SecretAccessKey == "") {
		return nil, nil
	}
	if err := cmp.Or(section.CheckFilled(accessKeySetting, secretKeySetting), section.Check("aws_session_token", "aws_security_token")); err != nil {
		return nil, err
	}
	if !keys.HasKeys() {
		return nil, problem.New(where+" has partial credentials", "give it both "+accessKeySetting+" and "+secretKeySetting+", in one file")
	}
	return fixedKeys("the keys in "+where, keys), nil
}

// findEC2ToolsKeys reads the file of the EC2 tools that came before the AWS CLI, which still honours it.
func findEC2ToolsKeys(s *settings, _ place) (*source, error) {
	path, set := s.lookup("AWS_CREDENTIAL_FILE")
	if !set {
		return nil, nil
	}
	content, err := os.ReadFile(s.expandPath(path))
	if err != nil {
		return nil, problem.WithHint(fmt.Errorf("reading AWS_CREDENTIAL_FILE: %w", err), "correct or unset that variable")
	}
	values := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, "=")
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	id, found := values["AWSAccessKeyId"]
	if !found {
		return nil, nil
	}
	return fixedKeys("the keys in AWS_CREDENTIAL_FILE", aws.Credentials{AccessKeyID: id, SecretAccessKey: values["AWSSecretKey"]}), nil
}

// findBotoKeys reads the files of boto 2, which the AWS CLI still honours.
func findBotoKeys(s *settings, _ place) (*source, error) {
	paths := []string{"/etc/boto.cfg", "~/.boto"}
	if path, set := s.lookup("BOTO_CONFIG"); set {
		paths = []string{path}
	}
	for _, path := range paths {
		file, readErr := awsprofile.ReadFile(s.expandPath(path))
		section, sectionErr := file.Section("Credentials")
		if err := cmp.Or(readErr, sectionErr); err != nil {
			return nil, err
		}
		delete(section, "aws_session_token") // The AWS CLI takes none from here.
		delete(section, "aws_security_token")
		if src, err := s.keysIn(section, file.Path); src != nil || err != nil {
			return src, err
		}
	}
	return nil, nil
}
