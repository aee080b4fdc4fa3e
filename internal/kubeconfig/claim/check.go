package claim

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// CheckEntries refuses a kubeconfig that cannot be owned as a whole, and returns its main context.
// The markers are on contexts, so each other entry must belong to one.
func CheckEntries(doc *kubeconfig.Document) (mainContext string, err error) {
	const fix = "give a whole kubeconfig, such as the kubeconfig output of a Kubeconfig resource"
	config, err := doc.Config()
	if err != nil {
		return "", err
	}
	if len(config.Contexts) == 0 {
		return "", problem.New("it has no context", fix)
	}
	usage := kubeconfig.List{{Document: doc}}.Usage()
	for _, section := range kubeconfig.PairedSections() {
		for _, context := range config.Contexts {
			if name := doc.Body(kubeconfig.Contexts, context.Name).Get(string(section)).Text(); context.Name == "" || name == "" || doc.Entry(section, name) == nil {
				return "", problem.New(fmt.Sprintf("context %q has no name, or names no %s that is in it", context.Name, section), fix)
			}
		}
		for _, entry := range doc.Entries(section) {
			if usage[kubeconfig.Key{Section: section, Name: kubeconfig.NameOf(entry)}] == nil {
				return "", problem.New(fmt.Sprintf("%s %q is used by no context", section, kubeconfig.NameOf(entry)), "remove it, or add a context for it")
			}
		}
	}
	if doc.Entry(kubeconfig.Contexts, config.CurrentContext) != nil {
		return config.CurrentContext, nil
	}
	if len(config.Contexts) > 1 {
		return "", problem.New("it has several contexts, and current-context names none of them", "set current-context to the main one")
	}
	return config.Contexts[0].Name, nil
}
