package kubeconfig

import (
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
)

// checkEnding looks for a file that was cut off at a point where it is still valid YAML. Adding
// to such a file would hide the damage.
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
	case body == nil, midLine && body.IsBlank():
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
	case strings.HasSuffix(end.Key(), "-data") && len(strings.Join(strings.Fields(end.Text()), ""))%4 != 0:
		return "whole " + end.Key()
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
