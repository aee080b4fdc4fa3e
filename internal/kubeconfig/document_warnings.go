package kubeconfig

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Warnings lists what kubectl loads, though it is seldom meant.
func (d *Document) Warnings() []error {
	warnings := slices.Clone(d.Document.Warnings)
	keys := []string{"apiVersion", "kind", "clusters", "contexts", "users", "current-context", "preferences", "extensions"}
	if len(d.Root.Children()) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return d.Root.Get(key) != nil }) {
		warnings = append(warnings, problem.WithHint(d.Root.Errorf("has none of a kubeconfig's keys, such as clusters or users"),
			"check that this is the right file"))
	}
	for _, section := range Sections() {
		if nameless := d.Entry(section, ""); nameless != nil {
			warnings = append(warnings, problem.WithHint(nameless.Errorf("has no name"), mendEntry))
		}
	}
	if err := d.checkEnding(); err != nil {
		warnings = append(warnings, problem.WithHint(err, mendEntry))
	}
	return warnings
}

// checkEnding looks for a file that was cut off at a point where it is still valid YAML.
func (d *Document) checkEnding() error {
	list := lastChild(d.Root)
	entry := lastChild(list)
	for _, section := range Sections() {
		if d.IsJSON() || entry == nil || list.Key() != section.Key() {
			continue
		}
		if missing := missingPart(section, entry, !d.EndsWithNewline()); missing != "" {
			return entry.Errorf("ends the file and has no %s, so the file looks cut off", missing)
		}
	}
	return nil
}

// missingPart names what the file's last entry lacks, or returns "". An entry may be incomplete on
// purpose, so most gaps count only when the file also stops in the middle of a line.
func missingPart(section Section, entry *yamledit.Node, midLine bool) string {
	body := entry.Get(string(section))
	end := lastChild(body)
	switch {
	case midLine && (body == nil || body.IsBlank()):
		return string(section)
	case end == nil || body != lastChild(entry):
		return ""
	case end.Key() == "exec" && end.Get("command").Text() == "":
		return "exec command"
	case !midLine:
		return ""
	case section == Clusters && body.Get("server").Text() == "":
		return "server"
	case section == Contexts && body.Get("user").Text() == "":
		return "user"
	}
	return ""
}

func lastChild(n *yamledit.Node) *yamledit.Node {
	children := n.Children()
	if len(children) == 0 {
		return nil
	}
	return children[len(children)-1]
}
