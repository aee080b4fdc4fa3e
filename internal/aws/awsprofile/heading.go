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
		// Splitting every heading as a shell would is most of the time that a token takes, so plain ones skip it.
		if rest, isKind := strings.CutPrefix(heading, kind); !isKind {
			continue
		} else if len(rest) > 1 && rest[0] == ' ' && !strings.ContainsAny(rest[1:], " \t\"'\\") {
			return sectionName{kind, rest[1:]}, true
		}
		if words, err := SplitPOSIX(heading); err == nil && len(words) == 2 {
			return sectionName{kind, words[1]}, true
		}
	}
	return sectionName{}, false
}

// lastHeading returns the heading that counts for a name, or "".
func (f File) lastHeading(kind, name string) string { return f.byName[sectionName{kind, name}] }

// names lists the names of one kind, in no order.
func (f File) names(kind string) (names []string) {
	for named := range f.byName {
		if named.kind == kind {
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
	if strings.ContainsAny(name, " \t\"'\\") {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	}
	return "[" + kind + " " + name + "]"
}
