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
		name, value, _ := splitSetting(line)
		if value != "" && (strings.Contains(name, "secret") || strings.HasSuffix(name, "_token") || name == "credential_process") {
			placeholder := rand.Text()
			found[placeholder] = value
			line = line[:strings.IndexAny(line, "=:")+1] + placeholder + "\n"
		}
		masked.WriteString(line)
	}
	return masked.String() + "\n", found
}

func (s secrets) restore(p *config.SharedConfig) {
	for _, field := range []*string{&p.Credentials.SecretAccessKey, &p.Credentials.SessionToken, &p.CredentialProcess} {
		if value, masked := s[*field]; masked {
			*field = value
		}
	}
}
