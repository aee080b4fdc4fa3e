package awsprofile

import (
	"slices"
	"strings"
	"unicode/utf8"
)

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
