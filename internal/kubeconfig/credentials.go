package kubeconfig

import (
	"bytes"
	"slices"
	"strings"
)

// IsSecretVariable reports whether an environment variable holds a credential.
func IsSecretVariable(name, value string) bool {
	name = strings.ToUpper(name)
	return slices.Contains([]string{
		"AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
	}, name) || strings.HasSuffix(name, "_PROXY") && HasPassword(value)
}

// HasPassword reports whether an address has user:password@ in it, even if it does not parse.
func HasPassword(address string) bool {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	at := strings.LastIndex(address, "@")
	return at >= 0 && strings.Contains(address[:at], ":")
}

// HasPrivateKey reports whether PEM text, plain or in base64, holds a private key.
func HasPrivateKey(text string) bool {
	data, _ := pemText(text)
	return bytes.Contains(data, []byte("PRIVATE KEY"))
}
