package doctor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const hidden = "[hidden]"

// redactor cleans text that others wrote, such as a plugin's stderr or a server's message. It hides
// the secrets it was told of and whatever has the shape of one.
type redactor struct {
	secrets []string
	shapes  []shape
}

type shape struct {
	pattern     *regexp.Regexp
	replacement string
}

func newRedactor() *redactor {
	return &redactor{shapes: []shape{
		{regexp.MustCompile(`k8s-aws-v1\.[\w=-]+|\beyJ[\w-]{8,}\.[\w.-]+`), hidden},
		{regexp.MustCompile(`(?i)((?:secret_?(?:access_?)?key|session_?token|security-token|password|x-amz-signature)["']?\s*[=:]\s*["']?)[^\s"'&,]+`), "$1" + hidden},
		{regexp.MustCompile(`(://[^\s/:@]*):[^\s/]*@`), "$1:" + hidden + "@"},
		{regexp.MustCompile(`\b(AKIA|ASIA)[A-Z0-9]{12,}\b`), hidden},
		// A secret key is 40 base64 characters and a session token is hundreds.
		{regexp.MustCompile(`[A-Za-z0-9/+]{120,}=*`), hidden},
	}}
}

// learn adds secrets. One too short to tell from ordinary words is left to the shapes.
func (r *redactor) learn(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) >= 6 {
			r.secrets = append(r.secrets, secret)
		}
	}
	// A secret that holds another must go first, or the rest of it would show.
	slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// learnEnv adds the values of those NAME=value pairs whose names suggest a secret, and not the path of one.
func (r *redactor) learnEnv(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToUpper(name)
		if containsAny(name, "TOKEN", "SECRET", "_KEY", "PASSWORD", "PASSPHRASE") && !containsAny(name, "_FILE", "_DIR", "_PATH") {
			r.learn(value)
		}
	}
}

// clean hides secrets and drops control characters, which could rewrite a terminal's screen.
func (r *redactor) clean(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	for _, s := range r.shapes {
		text = s.pattern.ReplaceAllString(text, s.replacement)
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' {
			return ' '
		}
		return c
	}, text)
}

// excerpt returns a program's stderr as one clean line. Of a long one it keeps both ends, as the error is at one of them.
func (r *redactor) excerpt(stderr []byte) string {
	const end = 300
	text := []rune(oneLine(r.clean(string(stderr))))
	if len(text) > 2*end {
		return string(text[:end]) + " … " + string(text[len(text)-end:])
	}
	return string(text)
}
