package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// Writer merges entries into one file of a list, and knows which contexts in any of the files a change would reach.
type Writer struct {
	list kubeconfig.List
	doc  *kubeconfig.Document
	// usage is found when it is first needed. Any context that is added after that is the writer's own.
	usage kubeconfig.Usage
}

// NewWriter returns the writer for one edit of doc, which is one of the list's files.
func NewWriter(list kubeconfig.List, doc *kubeconfig.Document) *Writer {
	return &Writer{list: list, doc: doc}
}

// Redirected returns the contexts whose server or signer would change if want were merged into the entry at key. It
// leaves out the contexts that the caller was given to change. earlier is as for Entry.
func (w *Writer) Redirected(key kubeconfig.Key, want *yamledit.Node, earlier []string, given func(context string) bool) (contexts []string) {
	own := w.doc.Body(key.Section, key.Name)
	// A new entry may hide one of the same name in another file.
	before, after := cmp.Or(own, w.list.Body(key.Section, key.Name)), own.Clone()
	if before == nil {
		return nil
	}
	if (&entryMerge{earlier: earlier}).mergeBody(key.Section, after, want); sameMeaning(key.Section, before, after) {
		return nil
	}
	if w.usage == nil {
		w.usage = w.list.Usage()
	}
	return slices.DeleteFunc(slices.Compact(slices.Clone(w.usage[key])), given)
}

// Redirection completes "would change …" for the contexts that Redirected returned.
func Redirection(section kubeconfig.Section, contexts []string) string {
	const most = 3
	what, which := "the server", "context "
	if section == kubeconfig.Users {
		what = "the signer"
	}
	if len(contexts) > 1 {
		which = "contexts "
	}
	var names []string
	for _, name := range contexts[:min(len(contexts), most)] {
		names = append(names, strconv.Quote(name))
	}
	if len(contexts) > most {
		names = append(names, fmt.Sprintf("and %d more", len(contexts)-most))
	}
	return what + " of the " + which + strings.Join(names, ", ")
}

// Contexts merges from's contexts with their clusters and users, and returns those entries under the names that they got.
//
// No other context's server or signer changes: where a shared entry would, the context gets an entry of its own. The
// exception is a user that was asked for by name, which userIsNamed says. That is written even if it is shared.
func (w *Writer) Contexts(from *kubeconfig.Document, userIsNamed bool) (written *kubeconfig.Document, notes []string) {
	written, _ = kubeconfig.ParseDocument(nil)
	StartIfEmpty(written)
	for _, entry := range from.Entries(kubeconfig.Contexts) {
		name, context := kubeconfig.NameOf(entry), entry.Get("context").Clone()
		isGiven := func(other string) bool { return other == name }
		for _, section := range kubeconfig.PairedSections() {
			key := kubeconfig.PairedKey(context, section)
			want := from.Body(section, key.Name)
			if section == kubeconfig.Users && userIsNamed {
				if others := w.Redirected(key, want, nil, isGiven); len(others) > 0 {
					notes = append(notes, fmt.Sprintf("%s is shared, so this also changes %s", key, Redirection(section, others)))
				}
			} else {
				var said []string
				key, said = w.unsharedEntry(name, key, want)
				notes = append(notes, said...)
			}
			context.Set(string(section), yamledit.NewString(key.Name))
			written.EnsureBody(section, key.Name).Assign(want)
		}
		written.EnsureBody(kubeconfig.Contexts, name).Assign(context)
	}
	return written, append(notes, into(w.doc, written)...)
}

// unsharedEntry chooses the cluster or user that is to hold want for a context. That is the usual one, unless writing it
// would redirect another context. Then it is one named after both the usual entry and the context.
func (w *Writer) unsharedEntry(context string, usual kubeconfig.Key, want *yamledit.Node) (kubeconfig.Key, []string) {
	redirected := func(key kubeconfig.Key) []string {
		return w.Redirected(key, want, nil, func(other string) bool { return other == context })
	}
	section, body := usual.Section, w.doc.Body(kubeconfig.Contexts, context)
	present := kubeconfig.PairedKey(body, section)
	if strings.HasPrefix(present.Name, usual.Name+"/") && len(redirected(present)) == 0 {
		return present, nil // It was set apart before.
	}
	others := redirected(usual)
	if len(others) == 0 {
		return usual, nil
	}
	stem := usual.Name + "/" + context
	if context == usual.Name {
		stem = usual.Name + "/default"
	}
	apart := kubeconfig.Key{Section: section, Name: stem}
	for n := 2; len(redirected(apart)) > 0; n++ {
		apart.Name = fmt.Sprintf("%s-%d", stem, n)
	}
	// The new entry starts as a copy of the context's old one, so that what was added by hand comes along.
	if old := w.list.Body(section, present.Name); body != nil && old != nil && w.doc.Entry(section, apart.Name) == nil {
		w.doc.EnsureBody(section, apart.Name).Assign(old.Clone())
		body.Set(string(section), yamledit.NewString(apart.Name))
	}
	return apart, []string{fmt.Sprintf("context %q got a %s of its own, %q, since writing %s would change %s",
		context, section, apart.Name, usual, Redirection(section, others))}
}
