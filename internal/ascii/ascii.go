// Package ascii tests text against sets of characters, and escapes those that cannot be printed.
package ascii

import "strings"

// The sets that names are made of.
const (
	Digits       = "0123456789"
	Lower        = "abcdefghijklmnopqrstuvwxyz"
	Alphanumeric = Digits + Lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// MadeOf reports whether text is not empty and has only the given characters.
func MadeOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// IsWord reports whether text is shortest to longest letters, digits and the given punctuation.
func IsWord(text string, shortest, longest int, punctuation string) bool {
	return len(text) >= shortest && len(text) <= longest && MadeOf(text, Alphanumeric+punctuation)
}

// IsVisible reports whether text has no space, no control character and nothing outside ASCII.
func IsVisible(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
