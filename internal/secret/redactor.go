package secret

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Redactor hides the secrets that it was told of, and whatever else looks like a credential. The zero value is ready.
//
// Redact a value before quoting, shortening or otherwise reshaping it. The usual ways of quoting are recognised, for
// the sake of text that another program wrote.
type Redactor struct {
	// Mask stands in for each secret. It is "[hidden]" if empty.
	Mask string

	known map[string]bool
	// public holds the texts that AddPublic was given, each ended by a NUL.
	public string
}

// Hiding text that is shorter than these would only garble a message. The first is also Pulumi's own limit.
const (
	shortestInput      = 3
	shortestCredential = 4
)

// Add learns credentials.
func (r *Redactor) Add(credentials ...string) {
	for _, credential := range credentials {
		if _, err := strconv.ParseBool(credential); err != nil { // as in USE_TOKEN=true
			r.learn(credential, shortestCredential)
		}
	}
}

// AddPublic learns names that a message is meant to show, such as a cluster's. A learnt value that is part of such a
// name is not hidden, since SONAR_PROJECT_KEY=orchid does not make the cluster "orchid" a secret. What has the name or
// the shape of a credential in the text itself is still hidden.
func (r *Redactor) AddPublic(names ...string) { r.public += strings.Join(names, "\x00") + "\x00" }

// AddValue learns the credentials in a named value.
func (r *Redactor) AddValue(name, value string) { r.addSpans(value, findInValue(name, value)) }

// AddWords learns the credentials in the words of a command.
func (r *Redactor) AddWords(words ...string) {
	for i, word := range words {
		r.addSpans(word, findInWord(words, i))
	}
}

func (r *Redactor) addSpans(text string, spans []span) {
	for _, s := range spans {
		credential := text[s.start:s.end]
		decoded, _ := url.PathUnescape(credential) // as in a URL's password
		r.Add(credential, decoded)
		if s.end-s.start < len(text) { // It may be part of a script, which a shell will read.
			r.Add(unquoted(credential)...)
		}
	}
}

// unquoted returns what a shell may make of a word whose outer quotes, if it had any, are gone.
func unquoted(word string) []string {
	return []string{
		strings.NewReplacer(`'\''`, "'", `'"'"'`, "'").Replace(word),
		strings.NewReplacer(`\\`, `\`, `\`, "").Replace(word),
		strings.TrimRight(word, ";&|)"),
	}
}

// AddInput learns a value that its owner declared secret, whatever it is, along with the pieces of it that a message
// is likely to quote alone.
func (r *Redactor) AddInput(value string) {
	pieces := []string{value}
	switch address, err := url.Parse(value); {
	case strings.HasPrefix(value, "arn:"):
		pieces = append(pieces, value[strings.LastIndex(value, "/")+1:])
	case err == nil && address.Host != "":
		pieces = append(pieces, address.Hostname(), strings.ToLower(address.Hostname()))
	case filepath.IsAbs(value), strings.HasPrefix(value, "~"), strings.HasPrefix(value, "."):
		// A path is shown cleaned and with its ~ expanded, and an error may be about one of its folders.
		const longestPath = 4096
		for path := filepath.Clean(strings.TrimLeft(value, `~.`)); len(path) < longestPath && path != filepath.Dir(path); path = filepath.Dir(path) {
			pieces = append(pieces, path, filepath.ToSlash(path))
		}
	}
	for _, piece := range pieces {
		r.learn(piece, shortestInput)
	}
	r.AddValue("", value)
}

// learn notes each spelling of a secret, and of each of its lines.
func (r *Redactor) learn(secret string, shortest int) {
	if r.known == nil {
		r.known = map[string]bool{}
	}
	lines := strings.FieldsFunc(secret, func(c rune) bool { return c == '\n' || c == '\r' })
	for _, text := range append(lines, secret) {
		if text = strings.TrimSpace(text); len(text) < shortest {
			continue
		}
		inGo := strconv.Quote(text)
		inJSON, _ := json.Marshal(text) // A string always can be.
		for _, spelling := range []string{
			text, strings.Join(strings.Fields(text), " "), inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]),
			strings.ReplaceAll(text, "'", `'\''`), url.QueryEscape(text), url.PathEscape(text),
		} {
			r.known[spelling] = true
		}
	}
}

// Text returns text with its secrets hidden.
func (r *Redactor) Text(text string) string { return r.hide(text, findInText(text)) }

// All hides the whole of a text that is not empty.
func (r *Redactor) All(text string) string {
	if text == "" {
		return ""
	}
	return r.hide(text, []span{{0, len(text)}})
}

// Value returns the value of a variable, a flag or a key with its secrets hidden.
func (r *Redactor) Value(name, value string) string { return r.hide(value, findInValue(name, value)) }

// Words returns the words of a command with their secrets hidden.
func (r *Redactor) Words(words []string) []string {
	hidden := make([]string, len(words))
	for i, word := range words {
		hidden[i] = r.hide(word, findInWord(words, i))
	}
	return hidden
}

// awsKeyShapes matches a key's ID, and a run as long as a session token. Neither proves that a text holds a
// credential, as a CA is such a run too, but no message needs them.
var awsKeyShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(AKIA|ASIA)[A-Z0-9]{12,}\b|[A-Za-z0-9/+]{120,}=*`)
})

// hide masks the given spans, the known secrets and AWS's keys. All are found before any is replaced, since they can overlap.
func (r *Redactor) hide(text string, spans []span) string {
	mask := cmp.Or(r.Mask, "[hidden]")
	spans = slices.DeleteFunc(spans, func(s span) bool { return strings.HasPrefix(text[s.start:], mask) })
	for _, match := range awsKeyShapes().FindAllStringIndex(text, -1) {
		spans = append(spans, span{match[0], match[1]})
	}
	for secret := range r.known {
		if !strings.Contains(text, secret) || strings.Contains(r.public, secret) {
			continue
		}
		for at := 0; ; {
			i := strings.Index(text[at:], secret)
			if i < 0 {
				break
			}
			at += i + len(secret)
			spans = append(spans, span{at - len(secret), at})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var shown strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			shown.WriteString(text[done:s.start] + mask)
		}
		done = max(done, s.end)
	}
	return shown.String() + text[done:]
}
