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
	// A login or keys that were given by themselves owe nothing to the active profile.
	needsProfile := s.Profile != "" || s.Keys == nil && s.SSOSession == ""
	if s.files, err = s.readFiles(); err != nil && (needsProfile || s.Keys == nil) {
		return err
	} else if err != nil {
		s.Warnf("going on without the AWS files, since the keys were given: %s", problem.Text(err))
		return nil
	}
	if skipped := s.files.Skipped(); skipped != nil && s.Rules == identity.SDKRules && needsProfile && !s.signer.KeysWin() {
		return skipped
	} else if skipped != nil {
		s.Warnf("going on without a file, as the AWS CLI does: %s", problem.Text(skipped))
	}
	s.profile, err = s.files.Profile(s.profile.Name)
	if !needsProfile || problem.CauseOf(err) == problem.NoCredentials && s.signer.ActiveProfile() == "" {
		return nil
	}
	return cmp.Or(err, s.checkProfilesSession())
}

// checkProfilesSession fails if the active profile names an sso-session that is not whole. The AWS CLI refuses that
// even when other credentials would sign.
func (s *settings) checkProfilesSession() error {
	if !s.profile.Has("sso_session") {
		return nil
	}
	name := s.profile.Text("sso_session")
	session, err := s.files.SSOSession(name)
	if err != nil {
		return cmp.Or(s.profile.CheckFilled("sso_session"), fmt.Errorf("profile %q: %w", s.profile.Name, err))
	}
	if session.Has("sso_start_url") && session.Has("sso_region") {
		return nil
	}
	return requireSSOSettings(session, fmt.Sprintf("sso-session %q", name), "sso_start_url", "sso_region")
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
	err := awsname.CheckRegion(s.region)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the region %q %w", s.region, err)
	if s.region == s.profile.Text("region") {
		err = cmp.Or(s.profile.Check("region"), err)
	}
	return problem.WithCause(err, problem.BadCredentials)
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
