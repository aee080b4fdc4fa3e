package secret

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode"
)

const privateKeyLabel = "PRIVATE KEY"

// findInText goes through the text's runs of name characters, and judges each with what follows it.
func findInText(text string) (found []span) {
	if isEncodedPrivateKey(text) {
		return []span{{0, len(text)}}
	}
	for at := 0; at < len(text); {
		end := at + lengthWhile(text[at:], isNameCharacter)
		if end == at {
			at++
			continue
		}
		for _, s := range findAtName(text, at, end) {
			found, end = append(found, s), max(end, s.end)
		}
		at = end
	}
	return found
}

// findAtName finds the credential that text[start:end] is, or introduces.
func findAtName(text string, start, end int) []span {
	name, rest := text[start:end], text[end:]
	if i := tokenStart(name); i >= 0 {
		return []span{{start + i, end}}
	}
	switch {
	case strings.HasSuffix(name, "-----BEGIN"):
		return shifted(findPrivateKey(text[start:]), start)
	case strings.HasPrefix(rest, "://"):
		address, _, _ := strings.Cut(rest[len("://"):], "://")
		return shifted(findPassword(address[:lengthWhile(address, isNotSpace)]), end+len("://"))
	}
	at, assigns := valueStart(text, start, end)
	if !assigns || !IsName(name) && !isAddressName(name) {
		return nil
	}
	if !IsName(name) { // Only a find is skipped over, so a look that may find nothing must be short.
		const longestAddress = 256
		return findValue(text[:min(len(text), at+longestAddress)], name, at)
	}
	// In 'NAME=a b', the quotes are around the name too. They may hold one value, or a whole script.
	if opening := start - 1; opening >= 0 && isQuote(rune(text[opening])) && at == end+len("=") {
		end = len(strings.TrimSuffix(text[:opening+wordLength(text[opening:])], text[opening:start]))
		if end > at {
			return append(findValue(text[:end], name, at), span{at, end})
		}
	}
	return findValue(text, name, at)
}

// findValue finds the credential in the value that starts at text[at].
func findValue(text, name string, at int) []span {
	value := text[at : at+wordLength(text[at:])]
	if len(value) >= 2 && isQuote(rune(value[0])) && value[len(value)-1] == value[0] {
		at, value = at+1, value[1:len(value)-1]
	}
	switch {
	case !IsName(name):
		return shifted(findPassword(value), at)
	case value == "":
		return nil
	case strings.EqualFold(value, "Bearer") || strings.EqualFold(value, "Basic"): // A header's value has two words.
		next := strings.TrimLeft(text[at+len(value):], " ")
		return []span{{at, len(text) - len(next) + wordLength(next)}}
	}
	return []span{{at, at + len(value)}}
}

// tokenStart returns where an EKS token or a JSON Web Token starts in a run of name characters, or -1.
func tokenStart(run string) int {
	const eksPrefix = "k8s-aws-v1."
	if i := strings.Index(run, eksPrefix); i >= 0 && len(run) > i+len(eksPrefix) {
		return i
	}
	if strings.HasPrefix(run, "eyJ") && strings.Index(run, ".") > 10 {
		return 0
	}
	return -1
}

// valueStart reports whether the name at text[start:end] is given a value, and where that starts.
func valueStart(text string, start, end int) (int, bool) {
	name := text[start:end]
	rest := text[end:]
	quoted := rest != "" && isQuote(rune(rest[0])) && start > 0 && text[start-1] == rest[0]
	if quoted {
		rest = rest[1:]
	}
	after := strings.TrimLeft(rest, " \t")
	switch {
	case strings.HasPrefix(rest, "="):
		return len(text) - len(rest[1:]), true
	case strings.HasPrefix(after, "="), strings.HasPrefix(after, ":") && (quoted || isKey(text[:start], name)):
		return len(text) - len(strings.TrimLeft(after[1:], " \t")), true
	}
	isFlag := strings.HasPrefix(name, "-") && len(after) < len(rest) && !strings.HasPrefix(after, "--")
	return len(text) - len(strings.TrimLeft(strings.TrimPrefix(after, "\\\n"), " \t")), isFlag
}

// isKey tells a key or a header before a colon from prose, such as "cannot load the token: it has expired".
func isKey(before, name string) bool {
	before, lower := strings.TrimRight(before, "#- \t"), strings.ToLower(name)
	startsLine := before == "" || strings.HasSuffix(before, "\n")
	return startsLine && name == lower || strings.Contains(name, "_") || strings.HasPrefix(lower, "x-") ||
		hasEnding(lower, "password", "authorization", "accesskey", "sessiontoken")
}

// wordLength measures the first word of text as a shell would. A quote that is never closed is an ordinary character.
func wordLength(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			return i
		case c == '\\':
			i++
		case isQuote(rune(c)):
			i += closingQuote(text[i:])
			if text[0] == c && i+1 < len(text) && strings.IndexByte(",;}", text[i+1]) >= 0 { // as in JSON
				return i + 1
			}
		}
	}
	return len(text)
}

// closingQuote returns the index of the quote that ends the one that text starts with, or 0.
func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return 0
}

// findPrivateKey finds the PEM block that text starts with, if it is a private key. One that is cut short runs to the end.
func findPrivateKey(text string) []span {
	const longestHeading = 64
	heading := strings.Index(text[:min(len(text), longestHeading)], privateKeyLabel)
	if heading < 0 {
		return nil
	}
	body := text[heading+len(privateKeyLabel):]
	_, after, _ := strings.Cut(body, privateKeyLabel+"-----")
	return []span{{0, len(text) - len(after)}}
}

func isEncodedPrivateKey(text string) bool {
	// What comes before a fault is decoded all the same, and is enough to go by.
	decoded, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	return bytes.Contains(decoded, []byte(privateKeyLabel))
}

func lengthWhile(text string, holds func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, holds))
}

func isQuote(c rune) bool    { return c == '\'' || c == '"' }
func isNotSpace(c rune) bool { return !unicode.IsSpace(c) }
