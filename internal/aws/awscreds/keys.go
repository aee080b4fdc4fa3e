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

func fixedKeys(origin Origin, keys aws.Credentials) *source {
	origin.principal = keys.AccessKeyID
	return &source{Origin: origin, fetch: func(context.Context) (aws.Credentials, error) { return keys, nil }}
}

func findExportedKeys(s *settings, at place) (*source, error) {
	if !s.heedsEnvironment(at) || !s.signer.KeysWin() {
		return nil, nil
	}
	return s.environmentKeys()
}

func (s *settings) environmentKeys() (*source, error) {
	exported := s.signer.Keys()
	keys := aws.Credentials{AccessKeyID: exported.ID, SecretAccessKey: exported.Secret, SessionToken: exported.SessionToken}
	if !keys.HasKeys() {
		return nil, problem.New("the environment lacks AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY",
			"set both, or unset both and use a profile")
	}
	if end := s.signer.Get(identity.KeysExpiration); end != "" {
		expires, err := awstime.Parse(end)
		if err != nil {
			return nil, problem.WithHint(fmt.Errorf("AWS_CREDENTIAL_EXPIRATION %w", err), "correct or unset it")
		}
		keys.CanExpire, keys.Expires = true, expires
	}
	return fixedKeys(Origin{Kind: ExportedKeys}, keys), nil
}

func findCredentialsFileKeys(s *settings, at place) (*source, error) {
	return s.keysIn(at.InCredentials, at.origin(StoredKeys))
}

func findConfigFileKeys(s *settings, at place) (*source, error) {
	return s.keysIn(at.InConfig, at.origin(StoredKeys))
}

// keysIn returns the keys of one section. As in the environment, the AWS CLI does not notice a secret key alone.
func (s *settings) keysIn(section awsprofile.Settings, origin Origin) (*source, error) {
	keys := aws.Credentials{
		AccessKeyID: section.Text(accessKeySetting), SecretAccessKey: section.Text(secretKeySetting),
		SessionToken: s.Rules.SessionToken(section.Text("aws_session_token"), section.Text("aws_security_token")),
	}
	if !s.counts(section, accessKeySetting) && (s.Rules == identity.CLIRules || keys.SecretAccessKey == "") {
		return nil, nil
	}
	if err := cmp.Or(section.CheckFilled(accessKeySetting, secretKeySetting), section.Check("aws_session_token", "aws_security_token")); err != nil {
		return nil, err
	}
	if !keys.HasKeys() {
		return nil, problem.New(origin.where+" has partial credentials", "give it both "+accessKeySetting+" and "+secretKeySetting+", in one file")
	}
	return fixedKeys(origin, keys), nil
}

// findEC2ToolsKeys reads the file of the EC2 tools that came before the AWS CLI, which still honours it.
func findEC2ToolsKeys(s *settings, _ place) (*source, error) {
	path, set := s.signer.Lookup(identity.EC2ToolsFile)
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
	return fixedKeys(Origin{Kind: StoredKeys, where: string(identity.EC2ToolsFile)}, aws.Credentials{AccessKeyID: id, SecretAccessKey: values["AWSSecretKey"]}), nil
}

// findBotoKeys reads the files of boto 2, which the AWS CLI still honours.
func findBotoKeys(s *settings, _ place) (*source, error) {
	paths := []string{"/etc/boto.cfg", "~/.boto"}
	if path, set := s.signer.Lookup(identity.BotoFile); set {
		paths = []string{path}
	}
	for _, path := range paths {
		file, err := awsprofile.ReadFile(s.expandPath(path))
		if err != nil {
			return nil, err
		}
		section := file.Section("Credentials")
		delete(section, "aws_session_token") // The AWS CLI takes none from here.
		delete(section, "aws_security_token")
		if src, err := s.keysIn(section, Origin{Kind: StoredKeys, where: file.Path}); src != nil || err != nil {
			return src, err
		}
	}
	return nil, nil
}
