package yamledit

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// syntaxError rewords an error from the YAML library.
func syntaxError(err error, text []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "exceeded max depth"):
		return errTooDeep()
	case strings.HasPrefix(message, "unknown anchor"):
		// The library quotes the name, which may be a password that starts with a star.
		_, name, _ := strings.Cut(message, "'")
		name, _, _ = strings.Cut(name, "'")
		line := lineAt(text, max(0, bytes.Index(text, []byte("*"+name))))
		return problem.New(fmt.Sprintf("line %d: an alias names no anchor", line),
			"define the anchor above it, or put quotes around a value that starts with *")
	case !strings.HasPrefix(message, "line "):
		message = "line 1: " + message
	}
	where, what, _ := strings.Cut(message, ": ")
	return problem.New(where+": not valid YAML or JSON: "+what, likelyFix(message, text))
}

// likelyFix looks for the faults that copying and hand editing leave, most of which are hard to see.
func likelyFix(message string, text []byte) string {
	if strings.Contains(message, "Unicode character escape") {
		return `kubectl cannot read a character escaped as a pair of \u codes either: write the character itself`
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		rest := bytes.TrimLeft(line, " ")
		starts := func(prefix string) bool { return bytes.HasPrefix(rest, []byte(prefix)) }
		var fault string
		switch {
		case starts("#"):
		case starts("```"):
			fault = "a Markdown fence: remove it"
		case starts("//"), starts("/*"):
			fault = "a comment in a style that neither YAML nor JSON has: remove it"
		case starts("<<<<<<< "):
			fault = "a merge conflict: resolve it"
		case starts("\u00a0"), bytes.Contains(rest, []byte(":\u00a0")):
			fault = "a no-break space: type a plain one"
		case starts("\t") && (strings.Contains(message, "tab character") || strings.Contains(message, "cannot start any token")):
			fault = "a tab, and YAML allows no tab in indentation: use spaces"
		}
		if fault != "" {
			return fmt.Sprintf("line %d has %s", number, fault)
		}
	}
	return "mend the syntax at or just below that line; if the file was cut off, restore it from a copy"
}
