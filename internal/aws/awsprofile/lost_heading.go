package awsprofile

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// When a heading is commented out or lost, its settings join the section above, and one profile can sign as another.
// Where the AWS CLI takes such a file, we sign as it does. Where it refuses the file, nobody has ever seen those
// settings work, so the profiles on either side of the missing heading are refused too.

// choosesSigner reports whether a setting has a say in who signs.
func choosesSigner(name string) bool {
	return strings.HasPrefix(name, "aws_") || strings.HasPrefix(name, "sso_") || slices.Contains([]string{
		"role_arn", "role_session_name", "external_id", "mfa_serial", "source_profile", "credential_source",
		"credential_process", "web_identity_token_file", "login_session",
	}, name)
}

// sameSigner reports whether two sections agree on every setting that has a say in who signs.
func sameSigner(a, b Settings) bool {
	for name := range a.With(b) {
		if choosesSigner(name) && (a.Has(name) != b.Has(name) || a.Text(name) != b.Text(name)) {
			return false
		}
	}
	return true
}

// refused reports whether the AWS CLI would refuse one of the files whole.
func (f Files) refused() bool { return f.Config.refused() || f.Credentials.refused() }

func (f File) refused() bool { return f.isRefused != nil && f.isRefused() }

// hasFault looks in every section for what Python's configparser, or the AWS CLI after it, refuses.
func (f File) hasFault() bool {
	for _, section := range f.sections {
		if section.badLine != 0 || section.repeats != nil && section.heading != inherited {
			return true
		}
		seen := map[string]bool{}
		for _, s := range section.settings(f.Path) {
			isBadBlock := s.value == "" && slices.ContainsFunc(s.more, func(line string) bool { return !strings.Contains(line, "=") })
			if seen[s.name] || isBadBlock {
				return true
			}
			seen[s.name] = true
		}
	}
	return false
}

// strayedInto looks for a hidden heading whose settings have joined those under the given heading. If the AWS CLI refuses
// the files, that is a fault. If not, it is a doubt at most.
func (f File) strayedInto(heading string, refused func() bool) (doubt, fault error) {
	if f.byHeading[heading] == nil {
		return nil, nil
	}
	for _, s := range slices.Concat(f.under(heading), f.under(inherited)) {
		for _, hidden := range s.hidden {
			if refused() {
				return nil, f.hiddenFault(s, hidden)
			} else if hidden.splits {
				return f.hiddenFault(s, hidden), nil
			}
		}
	}
	return nil, nil
}

func (f File) hiddenFault(in *section, hidden hiddenHeading) error {
	return atLine(f.Path, hidden.line, fmt.Sprintf("is a heading that is commented out or indented, so the settings under it join the section of line %d", in.line),
		"put the heading back, or comment out its settings too")
}

// missingHeading returns a fault if a file that has no section for a profile seems to hold its settings all the same.
func (f Files) missingHeading(file File, name string) error {
	for _, s := range file.hiding {
		for _, hidden := range s.hidden {
			if named, _ := nameIn(hidden.heading); (named == sectionName{"profile", name} || hidden.heading == name) && f.refused() {
				return file.hiddenFault(s, hidden)
			}
		}
	}
	if len(file.sections) > 0 && file.sections[0].headless {
		return file.fault(file.sections[0])
	}
	return file.garbledHeading(name)
}

// garbledHeading names a heading that is not UTF-8 and may be meant for the name, or returns nil. No encoding is
// guessed: the two are compared by their ASCII characters alone.
func (f File) garbledHeading(name string) error {
	inASCII := func(text string) string {
		return strings.Map(func(r rune) rune {
			if r >= utf8.RuneSelf || strings.ContainsRune(" \t\"'", r) {
				return -1
			}
			return r
		}, text)
	}
	for _, s := range f.garbled {
		if slices.Contains([]string{inASCII(name), "profile" + inASCII(name), "sso-session" + inASCII(name)}, inASCII(s.heading)) {
			return notUTF8(f.Path, s.line)
		}
	}
	// In the code pages of East Asia, the second byte of a character can be an ASCII one.
	if len(f.garbled) > 0 && utf8.RuneCountInString(name) != len(name) {
		return notUTF8(f.Path, f.garbled[0].line)
	}
	return nil
}
