package awsfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// BlankSetting returns an error if the profile names a source of credentials but gives it no value, as a template
// filled from an unset variable does. To the SDK such a profile has no source, and it goes on to the machine's role.
func (f Files) BlankSetting(profile string) error {
	sources := []string{
		"aws_access_key_id", "aws_secret_access_key", "credential_process", "credential_source", "login_session",
		"role_arn", "source_profile", "sso_session", "web_identity_token_file",
	}
	for _, file := range []File{f.Credentials, f.Config} {
		inProfile := false
		for i, line := range strings.Split(file.text, "\n") {
			if heading, isHeading := strings.CutPrefix(strings.TrimSpace(line), "["); isHeading {
				name, _, _ := strings.Cut(heading, "]")
				inProfile = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "profile ")) == profile
			} else if name, value, ok := splitSetting(line); ok && inProfile && value == "" && slices.Contains(sources, name) {
				return problem.New(fmt.Sprintf("%s: line %d gives %s no value", file.Path, i+1, name), "give it one, or remove the line")
			}
		}
	}
	return nil
}
