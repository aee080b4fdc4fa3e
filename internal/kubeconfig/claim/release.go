package claim

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// ReleaseFrom removes the owner's entries from one file of a list. A file that holds none is not even locked,
// and need not exist or be valid: on a teammate's machine it is none of the owner's business.
func (o Owner) ReleaseFrom(ctx context.Context, list kubeconfig.List, file kubeconfig.File) (notes []string, err error) {
	if file.Err != nil {
		if text, _ := yamledit.DecodeText(file.Data); bytes.Contains(text, []byte(o.ID)) {
			return nil, file.Err
		}
		return []string{"removed nothing from " + file.Path + ", as it cannot be read: " + file.Err.Error()}, nil
	}
	if !o.Holds(file.Document) {
		return nil, nil
	}
	onFiles, err := list.Edit(ctx, file.Path, func(doc *kubeconfig.Document) error {
		notes = o.Release(list, doc)
		return nil
	})
	return append(notes, onFiles...), err
}

// Release removes the owner's entries from doc, one of the list's files. It returns a note for each that it had to leave.
func (o Owner) Release(list kubeconfig.List, doc *kubeconfig.Document) (notes []string) {
	ours := slices.DeleteFunc(markedContexts(doc), func(c markedContext) bool { return c.ID != o.ID })
	notes = removeContexts(list, doc, ours, func(string) bool { return false }, "")
	if len(ours) > 0 {
		ours[0].found.restore(doc)
	}
	return notes
}

// MarkedEntries returns the clusters and users in doc that a KubeconfigFile owns.
func MarkedEntries(doc *kubeconfig.Document) map[kubeconfig.Key]bool {
	marked := map[kubeconfig.Key]bool{}
	for _, context := range markedContexts(doc) {
		for section, name := range context.entries {
			marked[kubeconfig.Key{Section: section, Name: name}] = true
		}
	}
	return marked
}

// removeContexts removes contexts from doc, except those to keep. It then removes the clusters and users that their
// markers named, unless another marker names them too or a context in any of the list's files needs them.
func removeContexts(list kubeconfig.List, doc *kubeconfig.Document, contexts []markedContext, keep func(context string) bool, successor string) (notes []string) {
	for _, context := range contexts {
		if keep(context.name) {
			continue
		}
		doc.Remove(kubeconfig.Contexts, context.name)
		if kubeconfig.CurrentContext(doc) == context.name {
			kubeconfig.SetCurrentContext(doc, successor)
		}
	}
	dependents, marked := list.Dependents(doc), MarkedEntries(doc)
	for _, context := range contexts {
		for _, section := range kubeconfig.PairedSections() {
			switch key := (kubeconfig.Key{Section: section, Name: context.entries[section]}); {
			case key.Name == "" || marked[key]:
			case dependents[key] != nil:
				notes = append(notes, fmt.Sprintf("%s was left, since another context uses it: %q", key, dependents[key][0]))
			default:
				doc.Remove(section, key.Name)
			}
		}
	}
	return notes
}
