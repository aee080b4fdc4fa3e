// Package secret says what is a credential, and hides credentials in messages.
//
// A credential is known by the name that it is given under, or by its shape. Where that is in doubt, the answer is yes.
// One with neither, such as a bare argument of a script, cannot be told from other text, so Arguments hides them all.
package secret

import (
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// InText reports whether text, which may be prose or a line for a shell, holds a credential.
func InText(text string) bool { return len(findInText(text)) > 0 }

// InValue reports whether the value of a variable, a flag, a key or an input is or holds a credential.
func InValue(name, value string) bool { return len(findInValue(name, value)) > 0 }

// InWords reports whether the words of a command hold a credential.
func InWords(words []string) bool {
	for i := range words {
		if len(findInWord(words, i)) > 0 {
			return true
		}
	}
	return false
}

// span is where a credential lies in a text, in bytes.
type span struct{ start, end int }

func shifted(spans []span, by int) []span {
	for i := range spans {
		spans[i].start += by
		spans[i].end += by
	}
	return spans
}

func findInValue(name, value string) []span {
	switch {
	case value == "":
		return nil
	case IsName(name):
		return []span{{0, len(value)}}
	case isAddressName(name) || startsWithScheme(value):
		return append(findPassword(value), findInText(value)...)
	}
	return findInText(value)
}

func startsWithScheme(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && ascii.MadeOf(scheme, ascii.Alphanumeric+"+")
}

// findInWord looks at one of a command's words. No shell will split it again, so a value runs to its end.
func findInWord(words []string, i int) []span {
	word, flag := words[i], ""
	if i > 0 && strings.HasPrefix(words[i-1], "-") {
		flag = words[i-1]
	}
	found := findInValue(flag, word)
	if len(flag) <= len("-lc") && strings.HasSuffix(flag, "c") { // The exception is the script after a shell's -c, -lc or -ec.
		return found
	}
	name, value, _ := strings.Cut(word, "=")
	found = append(found, shifted(findInValue(name, value), len(word)-len(value))...)
	if name, value, _ = strings.Cut(value, "="); value != "" && IsName(name) { // as in --env=NAME=value
		found = append(found, span{len(word) - len(value), len(word)})
	}
	return found
}

// findPassword finds the password in an address such as user:password@host, even if the address does not parse.
func findPassword(address string) []span {
	start := 0
	if startsWithScheme(address) {
		start = strings.Index(address, "://") + len("://")
	}
	end := strings.LastIndex(address, "@")
	if end < start {
		return nil
	}
	user, password, _ := strings.Cut(address[start:end], ":")
	// In host:443/ann@example.com, the @ is in the path.
	port, _, hasPath := strings.Cut(password, "/")
	if password == "" || strings.Contains(user, "/") || hasPath && strings.ContainsAny(user, ".[") && ascii.MadeOf(port, ascii.Digits) {
		return nil
	}
	return []span{{end - len(password), end}}
}
