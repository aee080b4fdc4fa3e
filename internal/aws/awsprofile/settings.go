package awsprofile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Settings is one section's settings, by their names in lower case.
type Settings map[string]setting

type setting struct {
	name, value string
	// more holds the lines that continue the value.
	more []string
	path string
	line int
}

// With returns the settings with others laid over them.
func (s Settings) With(over Settings) Settings {
	joined := make(Settings, len(s)+len(over))
	maps.Copy(joined, s)
	maps.Copy(joined, over)
	return joined
}

// Has reports whether any of the settings is there, if only with an empty value.
func (s Settings) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s[name].line != 0 })
}

// Text returns a value whole, as the AWS CLI reads it: it keeps its quotes, and a comment sign does not end it.
func (s Settings) Text(name string) string {
	return strings.Join(append([]string{s[name].value}, s[name].more...), "\n")
}

// Place says where a setting is, for a message.
func (s Settings) Place(name string) string {
	return fmt.Sprintf("%s: line %d", s[name].path, s[name].line)
}

// Nested returns a value from the block that is indented under a setting.
func (s Settings) Nested(name, inner string) (value string) {
	for _, line := range s[name].more {
		if key, text, _ := strings.Cut(line, "="); strings.TrimSpace(key) == inner {
			value = strings.TrimSpace(text)
		}
	}
	return value
}

// freeText lists the settings that can work with quotes or spaces in their value. AWS refuses any other such value.
var freeText = []string{"credential_process", "source_profile", "sso_session", "sso_start_url", "web_identity_token_file"}

// Check fails if one of the settings, where it is there, has a value that cannot be the one that was meant.
func (s Settings) Check(names ...string) error {
	for _, name := range names {
		switch one := s[name]; {
		case len(one.more) > 0:
			return atLine(one.path, one.line, "gives "+name+" a value that runs on into the next line", "indent the two lines alike")
		case slices.Contains(freeText, name):
		case strings.IndexAny(one.value, `"'“‘`) == 0:
			return atLine(one.path, one.line, "has quotes around its value, which count as part of the value", "remove them")
		case strings.ContainsFunc(one.value, isSpace):
			return atLine(one.path, one.line, "gives "+name+" more than one word", "a comment after a value counts as part of it, so put it on a line of its own")
		}
	}
	return s.CheckUTF8(names...)
}

// CheckUTF8 fails if one of the settings was saved in another encoding.
func (s Settings) CheckUTF8(names ...string) error {
	for _, name := range names {
		if !utf8.ValidString(s.Text(name)) {
			return notUTF8(s[name].path, s[name].line)
		}
	}
	return nil
}

// checkNames fails if a setting's name is not UTF-8. It may be role_arn beside a no-break space, which must not be passed over.
func (s Settings) checkNames() error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if !utf8.ValidString(name) {
			return notUTF8(s[name].path, s[name].line)
		}
	}
	return nil
}

func notUTF8(path string, line int) error {
	return atLine(path, line, "is not UTF-8 text",
		"save the file as UTF-8 and not in the ANSI code page of Windows, or keep names and paths to ASCII, which every tool reads alike")
}

// CheckFilled is Check, and also fails on an empty value, such as a template filled from an unset variable leaves.
func (s Settings) CheckFilled(names ...string) error {
	for _, name := range names {
		if one := s[name]; s.Has(name) && s.Text(name) == "" {
			return atLine(one.path, one.line, "gives "+name+" no value", "give it one, or remove the line")
		}
	}
	return s.Check(names...)
}
