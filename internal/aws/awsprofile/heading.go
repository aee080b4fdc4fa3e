package awsprofile

import (
	"strings"
	"unicode"
)

// sectionName is what a heading of the config file names.
type sectionName struct {
	// kind is "profile", "sso-session" or "services".
	kind, name string
}

func nameIn(heading string) (sectionName, bool) {
	if heading == Default {
		return sectionName{"profile", Default}, true
	}
	for _, kind := range []string{"profile", "sso-session", "services"} {
		rest, isKind := strings.CutPrefix(heading, kind)
		if !isKind {
			continue
		}
		// Splitting every heading as a shell would is most of the time that a token takes, so plain ones skip it.
		if name, spaced := strings.CutPrefix(rest, " "); spaced && name != "" && !needsQuotes(name) {
			return sectionName{kind, name}, true
		}
		if words, err := SplitPOSIX(heading); err == nil && len(words) == 2 {
			return sectionName{kind, words[1]}, true
		}
	}
	return sectionName{}, false
}

func needsQuotes(name string) bool { return strings.ContainsAny(name, " \t\"'\\") }

// isSpeltPlainlyIn reports whether a heading that gives this name is just the kind, a space and the name.
func (n sectionName) isSpeltPlainlyIn(heading string) bool {
	return len(heading) == len(n.kind)+1+len(n.name) && heading[len(n.kind)] == ' '
}

// named returns the section that counts for a name, or the zero one. Of two spellings, the later replaces the earlier whole.
func (f File) named(kind, name string) section {
	odd, plain := f.byOddName[sectionName{kind, name}], f.byHeading[kind+" "+name]
	if name != "" && !needsQuotes(name) && plain.line > odd.line {
		return plain
	}
	return odd
}

// checkHeadingsFor fails if a heading that is not UTF-8 may be meant for the name. It cannot be if the name is ASCII.
func (f File) checkHeadingsFor(name string) error {
	if f.nonUTF8Heading != 0 && strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return notUTF8(f.Path, f.nonUTF8Heading)
	}
	return nil
}

func (f File) names(kind string) (names []string) {
	for heading := range f.byHeading {
		if named, ok := nameIn(heading); ok && named.kind == kind {
			names = append(names, named.name)
		}
	}
	return names
}

// heading spells the heading for a name.
func heading(kind, name string) string {
	if needsQuotes(name) {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	}
	return "[" + kind + " " + name + "]"
}
