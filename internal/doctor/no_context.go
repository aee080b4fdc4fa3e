package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// noContext explains a context that is not chosen or does not exist, and says which there are.
func noContext(p *probe.Probe) Check {
	name, names, paths := p.Context.Name, p.Source.Files.ContextNames(), p.Source.Files.Paths()
	p.Redact.AddPublic(names...)
	where, file := strings.Join(paths, ", "), ""
	if len(paths) == 1 {
		file = paths[0]
	}
	cause := fmt.Sprintf("there is no context %q in %s", kubeconfig.ShownName(name), where)
	switch add := fix.FirstContextCommand(p, file); {
	case p.Source.Tilde != nil:
		return configFault(Fail, p.Source.Tilde)
	case isFile(p.Options.Context) && p.Options.Kubeconfig == "":
		return found(Fail, "%s", cause).fix("to examine the file of that name, give it as --kubeconfig:", fix.DoctorFileCommand(p, name))
	case len(paths) == 1 && p.Source.Files[0].Missing:
		return found(Fail, "%s does not exist", where).fix("name the right file with --kubeconfig or KUBECONFIG, or make this one:", add)
	case len(names) == 0:
		return found(Fail, "there is no context in %s", where).fix("add one:", add)
	case name == "":
		cause = "no current-context is set in " + where
	}

	offered, question := names, "choose from %s:"
	if similar := similarNames(name, names); len(similar) > 0 {
		offered, question = similar, "did you mean %s?"
		if len(similar) > 1 {
			question = "did you mean one of %s?"
		}
	}
	shown := make([]string, len(offered))
	for i := range offered {
		shown[i] = kubeconfig.ShownName(offered[i])
	}
	question = fmt.Sprintf(question, p.ShowLine(firstFew(shown)))
	choice := "NAME"
	// Examining a guess is harmless. A guess is never made the current context, since it could be production.
	if len(offered) == 1 && shown[0] == offered[0] && (p.Options.Context != "" || len(names) == 1) {
		choice = offered[0]
	}
	if p.Options.Context != "" {
		return found(Fail, "%s", cause).fix(question, fix.DoctorCommand(p, choice))
	}
	return found(Fail, "%s", cause).fix(question, fix.UseContextCommand(p, choice, file))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// similarNames returns the names that typed is a part or a misspelling of, the nearest first.
func similarNames(typed string, names []string) []string {
	if typed = strings.ToLower(typed); typed == "" {
		return nil
	}
	// An edit counts twice, so that a whole name comes before a part of one that is as near.
	const isPart, mostEdits = 1, 3
	allowed := min(1+len(typed)/4, mostEdits)
	distance := map[string]int{}
	for _, name := range names {
		lower := strings.ToLower(name)
		nearest := 2 * levenshtein.Distance(typed, lower, nil)
		// A long name such as an ARN is remembered by one of its parts.
		for part := range strings.FieldsFuncSeq(lower, func(c rune) bool { return strings.ContainsRune(":/.@", c) }) {
			nearest = min(nearest, isPart+2*levenshtein.Distance(typed, part, nil))
		}
		if strings.Contains(lower, typed) {
			nearest = min(nearest, isPart)
		}
		if nearest <= isPart+2*allowed {
			distance[name] = nearest
		}
	}
	return slices.SortedFunc(maps.Keys(distance), func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
}
