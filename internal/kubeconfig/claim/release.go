package claim

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
)

// ReleaseFrom removes the owner's entries from a file. A file that holds none is not even locked,
// and need not exist or be valid: on a teammate's machine it is none of the owner's business.
func (o Owner) ReleaseFrom(ctx context.Context, path string) (notes []string, err error) {
	doc, err := kubefile.Load(path)
	if err != nil {
		data, _ := kubefile.Read(path)
		// With its zero bytes dropped, UTF-16 shows the ID too.
		if bytes.Contains(bytes.ReplaceAll(data, []byte{0}, nil), []byte(o.ID)) {
			return nil, err
		}
		return []string{"removed nothing from " + path + ", as it cannot be read: " + err.Error()}, nil
	}
	if !o.Holds(doc) {
		return nil, nil
	}
	err = merge.ListOf(path, doc).Edit(ctx, path, func(doc *kubeconfig.Document) error {
		notes = o.Release(doc)
		return nil
	})
	return notes, err
}

// Release removes the owner's entries from doc. It returns a note for each that it had to leave.
func (o Owner) Release(doc *kubeconfig.Document) (notes []string) {
	ours := slices.DeleteFunc(markedContexts(doc), func(c markedContext) bool { return c.ID != o.ID })
	notes = release(doc, ours, func(string) bool { return false }, "")
	if len(ours) > 0 {
		ours[0].found.restore(doc)
	}
	return notes
}

// release removes contexts, but for those to keep, and then what their markers named and nothing uses.
func release(doc *kubeconfig.Document, contexts []markedContext, keep func(context string) bool, successor string) (notes []string) {
	for _, context := range contexts {
		if keep(context.name) {
			continue
		}
		doc.Remove(kubeconfig.Contexts, context.name)
		if kubeconfig.CurrentContext(doc) == context.name {
			kubeconfig.SetCurrentContext(doc, successor)
		}
	}
	used, marked := UsedEntries(doc), map[kubeconfig.Key]bool{}
	for _, context := range markedContexts(doc) {
		for section, name := range context.entries {
			marked[kubeconfig.Key{Section: section, Name: name}] = true
		}
	}
	for _, context := range contexts {
		for _, section := range kubeconfig.PairedSections() {
			switch key := (kubeconfig.Key{Section: section, Name: context.entries[section]}); {
			case key.Name == "" || marked[key]:
			case used[key]:
				notes = append(notes, fmt.Sprintf("%s %q was left, since another context uses it", section, key.Name))
			default:
				doc.Remove(section, key.Name)
			}
		}
	}
	return notes
}
