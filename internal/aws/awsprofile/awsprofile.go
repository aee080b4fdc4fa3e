// Package awsprofile reads ~/.aws/config and ~/.aws/credentials into profiles, as the AWS CLI does.
//
// The format is that of Python's configparser. Go's INI libraries and the Go SDK end values at a comment sign, strip
// quotes and continue lines by other rules, and so read another profile from the same file. A file that the AWS CLI
// refuses is refused whole here too: after a bad line, it is not known whose settings follow.
package awsprofile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Default is the profile that applies when none is named.
const Default = "default"

// Files is the pair of shared files.
type Files struct {
	Config, Credentials File
}

// Read reads the two files. Either may be missing.
func Read(configPath, credentialsPath string) (Files, error) {
	config, configErr := ReadFile(configPath)
	credentials, credentialsErr := ReadFile(credentialsPath)
	return Files{config, credentials}, cmp.Or(configErr, credentialsErr)
}

// Profile is one profile's settings: the config file's, with the credentials file's laid over them.
type Profile struct {
	Name string
	Settings
	// InConfig and InCredentials are the two halves. Keys are never put together from both.
	InConfig, InCredentials Settings
}

// Profile returns the named profile. If neither file has it, the cause of the error is problem.NoCredentials.
func (f Files) Profile(name string) (Profile, error) {
	if err := cmp.Or(f.Config.checkHeadingsFor(name), f.Credentials.checkHeadingsFor(name)); err != nil {
		return Profile{Name: name}, err
	}
	inConfig, inCredentials := f.Config.settings(f.Config.named("profile", name)), f.Credentials.Section(name)
	if inConfig == nil && inCredentials == nil {
		missing := problem.WithHint(fmt.Errorf("there is no AWS profile %q in %s or %s", name, f.Config.Path, f.Credentials.Path),
			"check the name in --profile, AWS_PROFILE or source_profile; in the config file its heading is %s", heading("profile", name))
		return Profile{Name: name}, problem.WithCause(missing, problem.NoCredentials)
	}
	settings := inConfig.With(inCredentials)
	if err := settings.checkNames(); err != nil {
		return Profile{Name: name}, err
	}
	return Profile{Name: name, Settings: settings, InConfig: inConfig, InCredentials: inCredentials}, nil
}

// SSOSession returns the settings of an [sso-session] section.
func (f Files) SSOSession(name string) (Settings, error) {
	if settings := f.Config.settings(f.Config.named("sso-session", name)); settings != nil {
		return settings, nil
	}
	return nil, cmp.Or(f.Config.checkHeadingsFor(name), problem.WithHint(fmt.Errorf("there is no sso-session %q in %s", name, f.Config.Path),
		"check the name, or add %s with sso_start_url and sso_region", heading("sso-session", name)))
}

// Services returns the settings of a [services] section, or nil if there is none.
func (f Files) Services(name string) Settings {
	return f.Config.settings(f.Config.named("services", name))
}

// ProfileNames lists the profiles of both files, sorted.
func (f Files) ProfileNames() []string {
	names := slices.AppendSeq(f.Config.names("profile"), maps.Keys(f.Credentials.byHeading))
	slices.Sort(names)
	return slices.Compact(names)
}

// SSOSessionNames lists the [sso-session] sections, sorted.
func (f Files) SSOSessionNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(f.Config.names("sso-session"))))
}

// Skipped returns why one of the files was not read, or nil.
func (f Files) Skipped() error { return cmp.Or(f.Config.Skipped, f.Credentials.Skipped) }
