package awscreds

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// settings is the options together with the two files, read once.
type settings struct {
	Options
	signer identity.Signer
	files  awsprofile.Files
	// profile is the active profile. It has only a name if it is not needed and is missing.
	profile awsprofile.Profile
	region  string
	// clientConfig is the SDK's configuration, with no credentials. Only a call needs it, and it can cost
	// milliseconds (a CA bundle is parsed), so signing with keys at hand never makes it.
	clientConfig func() (aws.Config, error)
}

func (s *settings) readFiles() (awsprofile.Files, error) {
	return awsprofile.Read(s.pathIn(identity.ConfigFile, "~/.aws/config"), s.pathIn(identity.CredentialsFile, "~/.aws/credentials"))
}

// ReadFiles returns the AWS config and credentials files that opts lead to. Either may be missing.
func ReadFiles(opts Options) (awsprofile.Files, error) { return newSettings(opts).readFiles() }

func newSettings(opts Options) *settings {
	return &settings{Options: opts, signer: opts.signerHere()}
}

func loadSettings(opts Options) (*settings, error) {
	s := newSettings(opts)
	s.clientConfig = sync.OnceValues(func() (aws.Config, error) { return s.newClientConfig(s.route()) })
	err := s.loadProfile()
	s.region = cmp.Or(opts.Region, s.getenv("AWS_REGION"), s.setting("AWS_DEFAULT_REGION", "region"))
	if err != nil {
		return nil, s.settingsFault(err)
	}
	s.keepOnlySignersSettings()
	return s, nil
}

func (s *settings) loadProfile() (err error) {
	s.profile.Name = cmp.Or(s.signer.ActiveProfile(), awsprofile.Default)
	if s.files, err = s.readFiles(); err != nil && s.Keys != nil && s.Profile == "" {
		s.Warnf("going on without the AWS files, since the keys were given: %s", problem.Text(err))
		return nil
	} else if err != nil {
		return err
	}
	if skipped := s.files.Skipped(); skipped != nil && s.Rules == identity.SDKRules && s.needsProfile() {
		return skipped
	} else if skipped != nil {
		s.Warnf("going on without a file, as the AWS CLI does: %s", problem.Text(skipped))
	}
	s.profile, err = s.files.Profile(s.profile.Name)
	if !s.needsProfile() || problem.CauseOf(err) == problem.NoCredentials && s.signer.ActiveProfile() == "" {
		return nil
	}
	return err
}

// needsProfile reports whether the active profile has a say in who signs. If it has none, it need not exist.
func (s *settings) needsProfile() bool {
	switch {
	case s.Profile != "":
		return true
	case s.Keys != nil || s.SSOSession != "":
		return false
	}
	return s.signer.ActiveProfile() != "" || !s.signer.KeysWin()
}

// setting returns what a variable says, or else the profile.
func (s *settings) setting(variable, name string) string {
	return cmp.Or(s.getenv(variable), s.profile.Text(name))
}

func (s *settings) isOn(variable, name string) bool {
	return strings.EqualFold(s.setting(variable, name), "true")
}

func (s *settings) requireRegion() error {
	if s.region == "" {
		return problem.WithCause(problem.New("no AWS region is set",
			"pass the cluster's region as --region; `eksauth repair` adds it to a kubeconfig"), problem.NoRegion)
	}
	if err := awsname.CheckRegion(s.region); err != nil {
		return problem.WithCause(fmt.Errorf("the region %q %w", s.region, err), problem.BadCredentials)
	}
	return nil
}

// ProfileNames lists the profiles in the two files, sorted.
func ProfileNames(opts Options) ([]string, error) {
	files, err := ReadFiles(opts)
	return files.ProfileNames(), cmp.Or(err, files.Skipped())
}

// SSOSessionNames lists the config file's [sso-session] sections, sorted.
func SSOSessionNames(opts Options) ([]string, error) {
	files, err := ReadFiles(opts)
	return files.SSOSessionNames(), cmp.Or(err, files.Config.Skipped)
}
