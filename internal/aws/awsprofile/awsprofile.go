// Package awsprofile reads ~/.aws/config and ~/.aws/credentials into profiles, as the AWS CLI does.
//
// The format is that of Python's configparser. Go's INI libraries and the Go SDK end values at a comment sign, strip
// quotes and continue lines by other rules, and so read another profile from the same file. Where the AWS CLI refuses
// a whole file for one bad line, this package refuses only the profiles whose signer the fault may have changed.
package awsprofile

import (
	"cmp"
	"errors"
	"fmt"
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
	// Misspelt marks a profile that the AWS CLI cannot find, because of the spacing in its heading.
	Misspelt bool
	// Doubt, if set, says that some settings seem meant for another profile. The AWS CLI uses them all the same.
	Doubt error
}

// ErrNoProfile is the cause when neither file has the profile.
var ErrNoProfile = errors.New("there is no AWS profile")

// Profile returns the named profile.
func (f Files) Profile(name string) (Profile, error) {
	p, err := f.profile(Profile{Name: name}, f.Config.lastHeading("profile", name), name)
	if errors.Is(err, ErrNoProfile) && name != Default {
		// The AWS CLI stops here, so a heading that only its spacing spoils can do no harm.
		p, err = f.profile(Profile{Name: name, Misspelt: true}, f.Config.lookalike("profile "+name, "").heading, f.Credentials.lookalike(name, "").heading)
	}
	return p, err
}

func (f Files) profile(p Profile, configHeading, credentialsHeading string) (Profile, error) {
	name := p.Name
	inConfig, configErr := f.Config.Section(configHeading)
	inCredentials, credentialsErr := f.Credentials.Section(credentialsHeading)
	if inConfig == nil && configErr == nil {
		configErr = f.missingHeading(f.Config, name)
	}
	if inCredentials == nil && credentialsErr == nil {
		credentialsErr = f.missingHeading(f.Credentials, name)
	}
	if !isUTF8(name) { // ProfileNames lists such a name, so that the fault is reported.
		return p, cmp.Or(f.Config.garbledHeading(name), f.Credentials.garbledHeading(name), ErrNoProfile)
	}
	if err := cmp.Or(configErr, credentialsErr); err != nil {
		return p, err
	}
	if inConfig == nil && inCredentials == nil {
		return p, problem.WithHint(fmt.Errorf("%w %q in %s or %s", ErrNoProfile, name, f.Config.Path, f.Credentials.Path),
			"check the name in --profile, AWS_PROFILE or source_profile; in the config file its heading is %s", heading("profile", name))
	}
	refused := func() bool { return p.Misspelt || f.refused() }
	configDoubt, configErr := f.Config.strayedInto(configHeading, refused)
	credentialsDoubt, credentialsErr := f.Credentials.strayedInto(credentialsHeading, refused)
	if err := cmp.Or(configErr, credentialsErr); err != nil {
		return p, err
	}
	p.Doubt = cmp.Or(configDoubt, credentialsDoubt)
	p.Settings, p.InConfig, p.InCredentials = inConfig.With(inCredentials), inConfig, inCredentials
	return p, nil
}

// SSOSession returns the settings of an [sso-session] section.
func (f Files) SSOSession(name string) (Settings, error) {
	inUse := f.Config.lastHeading("sso-session", name)
	settings, err := f.Config.Section(inUse)
	if settings == nil && err == nil {
		err = cmp.Or(f.Config.garbledHeading(name), problem.WithHint(fmt.Errorf("there is no sso-session %q in %s", name, f.Config.Path),
			"check the name, or add %s with sso_start_url and sso_region", heading("sso-session", name)))
	}
	if _, fault := f.Config.strayedInto(inUse, f.refused); fault != nil {
		return nil, fault
	}
	return settings, err
}

// HasProfile reports whether either file has the profile, even with a fault.
func (f Files) HasProfile(name string) bool {
	_, err := f.Profile(name)
	return !errors.Is(err, ErrNoProfile)
}

// HasSSOSession reports whether the config file has the session, even with a fault.
func (f Files) HasSSOSession(name string) bool {
	return f.Config.lastHeading("sso-session", name) != ""
}

// Services returns the settings of a [services] section, or nil if there is none.
func (f Files) Services(name string) (Settings, error) {
	if name == "" {
		return nil, nil
	}
	return f.Config.Section(f.Config.lastHeading("services", name))
}

// ProfileNames lists the profiles of both files, sorted.
func (f Files) ProfileNames() []string {
	names := f.Config.names("profile")
	for _, s := range f.Credentials.headed() {
		if s.heading != inherited && s.heading != "" {
			names = append(names, s.heading)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SSOSessionNames lists the [sso-session] sections, sorted.
func (f Files) SSOSessionNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(f.Config.names("sso-session"))))
}

// Skipped returns why one of the files was not read, or nil.
func (f Files) Skipped() error { return cmp.Or(f.Config.Skipped, f.Credentials.Skipped) }

// BrokenOutline returns a fault that may be hiding any profile's settings, or nil. The AWS CLI refuses such a file.
func (f Files) BrokenOutline() error {
	return cmp.Or(f.Config.brokenOutline(), f.Credentials.brokenOutline())
}

// Overlooked points to a section that looks meant for the profile but that the AWS CLI passes over, or returns nil.
func (f Files) Overlooked(name string) error {
	cause, inUse := fmt.Sprintf("starts a section that is not read as profile %q", name), f.Config.lastHeading("profile", name)
	s := f.Config.lookalike("profile "+name, inUse)
	if s.line == 0 && name == Default {
		s = f.Config.lookalike(Default, inUse)
	}
	if s.line != 0 {
		return atLine(f.Config.Path, s.line, cause, "keep its settings under one heading, "+heading("profile", name))
	}
	if s = f.Credentials.lookalike(name, name); s.line != 0 {
		return atLine(f.Credentials.Path, s.line, cause, "write the heading as ["+name+"], alone on its line")
	}
	return nil
}
