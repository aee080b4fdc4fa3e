package claim

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// clash is an entry that the claim may not write.
type clash struct {
	kubeconfig.Key
	reason string
	// overwriteCures is set if taking the entry over would do no harm to any context.
	overwriteCures bool
}

func belongsTo(owner Owner) string {
	if owner.ID != "" {
		return "belongs to another KubeconfigFile, in stack " + owner.Stack
	}
	return "is already there, and this resource did not write it"
}

// refusal gives every clash, and then every name that must change.
func (s *claiming) refusal() error {
	var reasons []string
	var sections []kubeconfig.Section
	otherCure := ", or set overwrite to take the entries over"
	for _, clash := range s.clashes {
		reasons, sections = append(reasons, clash.String()+" "+clash.reason), append(sections, clash.Section)
		if !clash.overwriteCures {
			otherCure = ""
		}
	}
	return problem.New(strings.Join(reasons, "; "), RenameAdvice(sections)+otherCure)
}

// RenameAdvice says which inputs of the Kubeconfig resource give the sections' entries other names.
func RenameAdvice(sections []kubeconfig.Section) string {
	inputs := map[kubeconfig.Section]string{
		kubeconfig.Clusters: "clusterEntryName", kubeconfig.Contexts: "contextName", kubeconfig.Users: "userName",
	}
	var names []string
	for _, section := range kubeconfig.Sections() {
		if slices.Contains(sections, section) {
			names = append(names, inputs[section])
		}
	}
	return "on the Kubeconfig, set another " + strings.Join(names, " and ")
}
