package secret

import (
	"slices"
	"strings"
	"unicode"
)

// IsName reports whether a variable, a flag or a key with this name holds a credential. AWS_SESSION_TOKEN and
// --client-secret do. AWS_WEB_IDENTITY_TOKEN_FILE and --token-only do not, since they only say something about one.
func IsName(name string) bool {
	parts := nameParts(name)
	if len(parts) == 0 {
		return false
	}
	whole, last := strings.Join(parts, " "), parts[len(parts)-1]
	switch {
	case strings.HasSuffix(whole, "secret id"): // Vault's password for a role
		return true
	case isDescription(last), whole == "client key", strings.HasSuffix(whole, "public key"): // A kubeconfig's client-key is a path.
		return false
	case last == "key", last == "pwd", last == "pat", last == "auth":
		return len(parts) > 1 // Alone they are ordinary words, and PWD is the working folder.
	}
	return strings.HasSuffix(whole, "key data") || whole == "bw session" || strings.HasPrefix(whole, "op session") ||
		slices.ContainsFunc(parts, isCredentialWord)
}

func isCredentialWord(word string) bool {
	return slices.Contains([]string{"pass", "otp", "totp", "jwt", "bearer", "authorization", "signature"}, word) ||
		hasEnding(word, "token", "secret", "password", "passwd", "passphrase", "passcode", "apikey", "accesskey", "secretkey", "privatekey")
}

// isDescription reports whether a name that ends in this word tells where a credential is, or how it is used.
func isDescription(word string) bool {
	switch word {
	case "file", "dir", "path", "url", "uri", "endpoint", "host", "region", "profile", "name", "id", "arn", "prefix",
		"type", "format", "version", "method", "mode", "backend", "store", "storage", "cache", "source", "provider", "helper",
		"cmd", "command", "env", "stdin", "prompt", "ttl", "duration", "timeout", "expiry", "expiration", "only", "enabled", "disabled":
		return true
	}
	return false
}

// isAddressName reports whether a value with this name is an address, even if it is written with no scheme.
func isAddressName(name string) bool {
	return hasEnding(strings.Join(nameParts(name), ""), "proxy", "url", "endpoint", "server", "connectvia")
}

// nameParts splits API_KEY, --api-key or apiKey into lower-case words. What is not a name has none.
func nameParts(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, c := range name {
		switch {
		case !isNameCharacter(c):
			return nil
		case c == '_' || c == '-' || c == '.':
			c = ' '
		case unicode.IsUpper(c) && unicode.IsLower(previous):
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.Fields(spaced.String())
}

func isNameCharacter(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

func hasEnding(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}
