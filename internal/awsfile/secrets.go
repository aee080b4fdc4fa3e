package awsfile

import (
	"crypto/rand"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
)

// secrets maps the placeholders in a mended text to the values that they stand for.
type secrets map[string]string

// mask swaps each secret in text for a placeholder, so that a temporary copy holds none.
func mask(text string) (string, secrets) {
	found := secrets{}
	var masked strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		if content == "" || content[0] == '#' || content[0] == ';' {
			continue // A comment is often an old key.
		}
		if separator := strings.IndexAny(line, "=:"); separator >= 0 && content[0] != '[' {
			name := strings.ToLower(strings.TrimSpace(line[:separator]))
			value := settingValue(line[separator+1:])
			if value != "" && (strings.Contains(name, "secret") || strings.HasSuffix(name, "_token") || name == "credential_process") {
				placeholder := rand.Text()
				found[placeholder] = value
				line = line[:separator+1] + placeholder + "\n"
			}
		}
		masked.WriteString(line)
	}
	return masked.String() + "\n", found
}

// settingValue reads what follows a setting's name as the SDK does.
func settingValue(text string) string {
	for _, comment := range []string{" #", " ;", "\t#", "\t;"} {
		text, _, _ = strings.Cut(text, comment)
	}
	return unquote(strings.TrimSpace(text))
}

func (s secrets) restore(p *config.SharedConfig) {
	for _, field := range []*string{&p.Credentials.SecretAccessKey, &p.Credentials.SessionToken, &p.CredentialProcess} {
		if value, masked := s[*field]; masked {
			*field = value
		}
	}
}
