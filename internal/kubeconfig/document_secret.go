package kubeconfig

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
)

// HoldsCredential reports whether a token, key or password is anywhere in the document, even in
// a comment. It errs toward yes.
func (d *Document) HoldsCredential() bool {
	return d.Root.Any(isCredential) || slices.ContainsFunc(d.Comments(), func(comment string) bool {
		key, value, _ := strings.Cut(strings.TrimLeft(comment, "#- \t"), ":")
		return isSecretText(comment) || isSecretName(key) && strings.TrimSpace(value) != ""
	})
}

func isCredential(n *yamledit.Node) bool {
	switch {
	case n.Kind() == yamledit.Null:
		return false
	case n.Key() == "auth-provider", n.Text() != "" && isSecretName(n.Key()):
		return true
	case n.Get("value").Text() != "" && isSecretName(n.Get("name").Text()): // an item of env
		return true
	}
	return isSecretText(n.Text())
}

// isSecretName judges the name of a key, a variable or a flag.
func isSecretName(name string) bool {
	name = strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	if strings.Contains(name, " ") || strings.HasSuffix(name, "file") {
		return false
	}
	return slices.ContainsFunc([]string{"token", "secret", "password", "passphrase", "key-data", "-access-key", "secret-key", "api-key", "apikey"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// isSecretText judges a value, which may be a flag or a whole shell command.
func isSecretText(text string) bool {
	if strings.Contains(text, token.Prefix) || strings.Contains(text, "PRIVATE KEY") {
		return true
	}
	for word := range strings.FieldsSeq(text) {
		name, _, isAssignment := strings.Cut(word, "=")
		isAddress := strings.Contains(word, "://") || !strings.Contains(word, "arn:")
		if (isAssignment || strings.HasPrefix(word, "--")) && isSecretName(name) || isAddress && HasPassword(word) {
			return true
		}
	}
	return false
}
