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

// Text returns a value whole, as the AWS CLI reads it: nothing ends it early. It is for commands, paths and names.
func (s Settings) Text(name string) string {
	return strings.Join(append([]string{s[name].value}, s[name].more...), "\n")
}

// Word returns a value that can hold no space or quote, such as a key, an ARN or a region. AWS would refuse one with
// a comment after it or quotes around it, so these are left out, as the Go SDK leaves them out.
func (s Settings) Word(name string) string {
	word := s[name].value
	if end := strings.IndexFunc(word, isSpace); end >= 0 && strings.IndexAny(strings.TrimLeftFunc(word[end:], isSpace), "#;") == 0 {
		word = word[:end]
	}
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
		return word[1:last]
	}
	return word
}

// Place says where a setting is, for a message.
func (s Settings) Place(name string) string {
	return fmt.Sprintf("%s: line %d", s[name].path, s[name].line)
}

// Reference returns the name of another section: the whole value if that exists, and else its Word.
func (s Settings) Reference(name string, exists func(string) bool) string {
	if whole := s.Text(name); exists(whole) {
		return whole
	}
	return s.Word(name)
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

// Check fails if one of the settings, where it is there, is not one line of plain text.
func (s Settings) Check(names ...string) error {
	for _, name := range names {
		switch one := s[name]; {
		case len(one.more) > 0:
			return atLine(one.path, one.line, "gives "+name+" a value that runs on into the next line", "indent the two lines alike")
		case strings.IndexAny(one.value, "“‘") == 0:
			return atLine(one.path, one.line, "has typographic quotes around its value", "remove them")
		}
	}
	return s.CheckUTF8(names...)
}

// CheckUTF8 fails if one of the settings was saved in another encoding.
func (s Settings) CheckUTF8(names ...string) error {
	for _, name := range names {
		if !isUTF8(s.Text(name)) {
			return notUTF8(s[name].path, s[name].line)
		}
	}
	return nil
}

// isUTF8 looks for the character that the decoder puts in place of bytes that are not UTF-8.
func isUTF8(decoded string) bool { return !strings.Contains(decoded, string(utf8.RuneError)) }

func notUTF8(path string, line int) error {
	return atLine(path, line, "is not UTF-8 text",
		"save the file as UTF-8 and not in the ANSI code page of Windows, or keep names and paths to ASCII, which every tool reads alike")
}

// CheckFilled is Check, and also fails on an empty value, such as a template filled from an unset variable leaves.
func (s Settings) CheckFilled(names ...string) error {
	for _, name := range names {
		if one := s[name]; s.Has(name) && s.Word(name) == "" && len(one.more) == 0 {
			return atLine(one.path, one.line, "gives "+name+" no value", "give it one, or remove the line")
		}
	}
	return s.Check(names...)
}
