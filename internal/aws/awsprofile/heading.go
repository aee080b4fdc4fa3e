package awsprofile

import "strings"

// nameIn returns what a heading of the config file names, if it is of that kind: "profile", "sso-session" or "services".
func nameIn(heading, kind string) (name string, ok bool) {
	if kind == "profile" && heading == Default {
		return Default, true
	}
	if !strings.HasPrefix(heading, kind) {
		return "", false
	}
	words, err := SplitPOSIX(heading)
	if err != nil || len(words) != 2 {
		return "", false
	}
	return words[1], true
}

// lastHeading returns the heading that counts for a name, or "". Of two spellings, the later replaces the earlier whole.
func (f File) lastHeading(kind, name string) (last string) {
	for _, s := range f.headed() {
		// Splitting every heading would be most of the time that a token takes.
		if !strings.Contains(s.heading, name) && !strings.ContainsAny(s.heading, `"'\`) {
			continue
		}
		if named, ok := nameIn(s.heading, kind); ok && named == name {
			last = s.heading
		}
	}
	return last
}

func (f File) names(kind string) (names []string) {
	for _, s := range f.headed() {
		if name, ok := nameIn(s.heading, kind); ok {
			names = append(names, name)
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
	if strings.ContainsAny(name, " \t\"'\\") {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	}
	return "[" + kind + " " + name + "]"
}
