package configfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	profileKind = "profile"
	sessionKind = "sso-session"
)

// Section is a profile or an sso-session that the config file should have.
type Section struct {
	// Name is what --profile or --sso-session would be given.
	Name string
	kind string
	// identity holds the settings that decide who signs. A section of the same name that differs in one of them is
	// another section. One that differs only in extras is the same.
	identity, extras []setting
}

type setting struct{ name, value string }

// Session returns the [sso-session] section for a portal. The scope lets the AWS CLI renew a login of its own.
func Session(name, startURL, region string) Section {
	return Section{
		Name: name, kind: sessionKind,
		identity: []setting{{"sso_start_url", startURL}, {"sso_region", region}},
		extras:   []setting{{"sso_registration_scopes", "sso:account:access"}},
	}
}

// RoleProfile returns the profile for one role of a session. It is named ROLE-ACCOUNT, as `aws configure sso`
// suggests. The region may be empty.
func RoleProfile(session, account, role, region string) Section {
	return Section{
		Name: role + "-" + account, kind: profileKind,
		identity: []setting{{"sso_session", session}, {"sso_account_id", account}, {"sso_role_name", role}},
	}.With("region", region)
}

// With adds a setting that has no say in who signs, unless its value is empty.
func (s Section) With(name, value string) Section {
	if value != "" {
		s.extras = append(slices.Clip(s.extras), setting{name, value})
	}
	return s
}

func (s Section) String() string { return fmt.Sprintf("%s %q", s.kind, s.Name) }

// check refuses a section that some reader of the file would take for anything but these settings. The format has no
// way to escape a value.
func (s Section) check() error {
	// IAM allows no other characters in the name of a role.
	if s.kind == profileKind && !ascii.MadeOf(s.Name, ascii.Alphanumeric+"_+=,.@-") || !isPlainValue(s.Name) || strings.ContainsAny(s.Name, `[]"'\`) {
		return problem.New(fmt.Sprintf("the name of %s cannot be written to the AWS config file", s), "use a name made of letters, digits and hyphens")
	}
	for _, one := range s.settings() {
		if !isPlainValue(one.value) {
			return problem.New(fmt.Sprintf("the %s of %s cannot be written to the AWS config file", one.name, s), "add that section by hand")
		}
	}
	return nil
}

// isPlainValue allows for the Go SDK too, which strips quotes and ends a value at a comment.
func isPlainValue(value string) bool {
	return value != "" && value == strings.TrimSpace(value) && !strings.ContainsAny(value[:1], `"'#;`) &&
		!strings.Contains(value, " #") && !strings.Contains(value, " ;") &&
		!strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar })
}

func (s Section) settings() []setting { return slices.Concat(s.identity, s.extras) }

// text returns the section's lines. None is indented, so none can continue a value above it.
func (s Section) text() string {
	name := s.Name
	if strings.Contains(name, " ") {
		name = `"` + name + `"`
	}
	text := "[" + s.kind + " " + name + "]\n"
	for _, one := range s.settings() {
		text += one.name + " = " + one.value + "\n"
	}
	return text
}

// compare fails if the section of this name that files have is another section.
func (s Section) compare(files awsprofile.Files) error {
	var found awsprofile.Settings
	var err error
	if s.kind == sessionKind {
		found, err = files.SSOSession(s.Name)
	} else {
		var profile awsprofile.Profile
		profile, err = files.Profile(s.Name)
		found = profile.Settings
	}
	if err != nil {
		return fmt.Errorf("%s is there already, with a fault: %w", s, err)
	}
	for _, one := range s.identity {
		if found.Text(one.name) != one.value {
			return problem.New(fmt.Sprintf("%s is there already, and its %s is not %s", s, one.name, one.value),
				"it was left as it is; to have it written, rename or remove the one that is there")
		}
	}
	return nil
}
