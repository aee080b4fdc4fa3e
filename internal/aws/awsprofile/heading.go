package awsprofile

import "strings"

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

// lastHeading returns the heading that counts for a name, or "". Of two spellings, the later replaces the earlier whole.
func (f File) lastHeading(kind, name string) string {
	last := f.byOddName[sectionName{kind, name}]
	if plain := f.byHeading[kind+" "+name]; plain != nil && name != "" && !needsQuotes(name) && (last == nil || plain.line > last.line) {
		last = plain
	}
	if last == nil {
		return ""
	}
	return last.heading
}

func (f File) names(kind string) (names []string) {
	for _, s := range f.headed() {
		if named, ok := nameIn(s.heading); ok && named.kind == kind {
			names = append(names, named.name)
		}
	}
	return names
}

// lookalike returns the first section whose heading a person would read as the given one, other than the one in use.
func (f File) lookalike(heading, inUse string) section {
	for _, s := range f.headed() {
		if s.heading != inUse && resembles(s.heading, heading) {
			return s
		}
	}
	return section{}
}

// resembles ignores spacing, and a comment after the heading that has a "]" of its own.
func resembles(heading, wanted string) bool {
	heading, _, _ = strings.Cut(heading, "]")
	return strings.Join(strings.Fields(heading), " ") == wanted
}

// heading spells the heading for a name.
func heading(kind, name string) string {
	if needsQuotes(name) {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	}
	return "[" + kind + " " + name + "]"
}
