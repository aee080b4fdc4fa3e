package yamledit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// syntaxError rewords an error from version 2 of the YAML library.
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
	case strings.Contains(message, "UTF-16"), strings.Contains(message, "surrogate"):
		return problem.New(fmt.Sprintf("line %d: the text starts as UTF-16 but is damaged or cut off", lineAt(text, max(0, bytes.IndexRune(text, utf8.RuneError)))),
			"restore the file from a copy")
	case !strings.HasPrefix(message, "line "): // The library gives no line for a bad character, or for the first line.
		return cmp.Or(findBadCharacter(text), problem.New("line 1: not valid YAML or JSON: "+message, likelyFix(message, text)))
	}
	where, what, _ := strings.Cut(strings.TrimPrefix(message, "line "), ": ")
	line, _ := strconv.Atoi(where)
	// For a token that is out of place, the library counts lines from 0.
	if wanted, ok := strings.CutPrefix(what, "did not find expected "); ok &&
		slices.Contains([]string{"key", "node content", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>"}, wanted) {
		line++
	}
	line = min(line, lineAt(text, max(0, len(text)-1))) // The end of the text counts as a line of its own.
	return problem.New(fmt.Sprintf("line %d: not valid YAML or JSON: %s", line, what), likelyFix(message, text))
}

func findBadCharacter(text []byte) error {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			return problem.New(fmt.Sprintf("line %d: the text is not valid UTF-8", lineAt(text, i)), "save the file as UTF-8")
		case unicode.IsControl(r) && !unicode.IsSpace(r), r == '\v', r == '\f', r == 0xfffe, r == 0xffff:
			return problem.New(fmt.Sprintf("line %d: holds the control character %U", lineAt(text, i), r),
				"remove it; if the file is in another encoding, save it as UTF-8")
		}
		i += size
	}
	return nil
}

// likelyFix looks for the faults that copying and hand editing leave, most of which are hard to see.
func likelyFix(message string, text []byte) string {
	if strings.Contains(message, "Unicode character escape") {
		return `kubectl cannot read a character escaped as a pair of \u codes either: write the character itself`
	}
	if strings.Contains(message, "unknown escape character") || strings.Contains(message, "hexdecimal number") {
		return "in double quotes a backslash starts an escape, so put a Windows path in single quotes, or double each backslash"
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
	return "mend the syntax at or near that line; if the file was cut off, restore it from a copy"
}
