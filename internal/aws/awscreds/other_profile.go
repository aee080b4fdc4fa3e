package awscreds

import (
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
)

// keepOnlySignersSettings sets the active profile aside if the options name credentials that belong to no profile.
// Exported keys do not count: they and the active profile are both the shell's, and the AWS CLI uses them together.
func (s *settings) keepOnlySignersSettings() {
	if s.Profile == "" && (s.SSOSession != "" || s.Keys != nil) {
		s.setProfileAside()
	}
}

// setProfileAside keeps a profile that is not the signer's from directing calls. It may be for an emulator or an
// S3-like store, which would be sent the signer's secrets. What cannot send a call elsewhere stays. So does a bundle of
// CAs that is meant for AWS's own hosts, since it describes the network and not an identity.
func (s *settings) setProfileAside() {
	kept := awsprofile.Settings{}
	for _, name := range []string{"region", "max_attempts", "ignore_configured_endpoint_urls"} {
		if s.profile.Has(name) {
			kept[name] = s.profile.Settings[name]
		}
	}
	byDefault, _ := s.files.Profile(awsprofile.Default) // One that is missing has no settings.
	for _, p := range []awsprofile.Profile{s.profile, byDefault} {
		if p.Has("ca_bundle") && !p.Has("endpoint_url", "services") {
			kept["ca_bundle"] = p.Settings["ca_bundle"]
			break
		}
	}
	s.profile.Settings = kept
}

// TokenCheckConfig returns a configuration, with no credentials, for showing STS a token that a program signed with
// opts. Whoever is shown a token can use it, so a profile directs that call only if it gave the credentials. Unset
// signerIsKnown for a wrapper or a script, which may have signed with any.
func TokenCheckConfig(opts Options, signerIsKnown bool) (aws.Config, error) {
	s, err := loadSettings(opts)
	if err != nil {
		return aws.Config{}, err
	}
	if src, err := s.baseSource(); !signerIsKnown || err != nil || src.Profile == "" && s.Profile == "" {
		s.setProfileAside()
	}
	cfg, err := s.clientConfig()
	return cfg, s.settingsFault(err)
}
