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

// ContextsUsing returns the contexts, in any of the files, that use a cluster or user.
func (l List) ContextsUsing(section kubeconfig.Section, name string) (contexts []string) {
	for _, doc := range l.Documents() {
		for _, entry := range doc.Entries(kubeconfig.Contexts) {
			if kubeconfig.PairedKey(entry.Get("context"), section).Name == name && !slices.Contains(contexts, kubeconfig.NameOf(entry)) {
				contexts = append(contexts, kubeconfig.NameOf(entry))
			}
		}
	}
	return contexts
}

// Redirected returns the contexts whose server or signer would change if want were merged into doc's
// entry at key, but for those that the writer was given. doc is one of the list's files, and earlier is as in EntryMerge.
func (l List) Redirected(doc *kubeconfig.Document, key kubeconfig.Key, want *yamledit.Node, earlier []string, given func(context string) bool) []string {
	own := doc.Body(key.Section, key.Name)
	// A new entry may hide one of the same name in another file.
	before, after := cmp.Or(own, l.Body(key.Section, key.Name)), own.Clone()
	if before == nil {
		return nil
	}
	if (&EntryMerge{earlier: earlier}).mergeBody(key.Section, after, want); sameMeaning(key.Section, before, after) {
		return nil
	}
	return slices.DeleteFunc(l.ContextsUsing(key.Section, key.Name), given)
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

// MergeApart merges from's contexts into doc, one of the list's files, and leaves every other context its server and
// its signer. Where that takes a cluster or user of the context's own, it makes one, unless userIsNamed says that
// from's name for the user was asked for. It returns the entries under the names that they got.
func (l List) MergeApart(doc, from *kubeconfig.Document, userIsNamed bool) (written *kubeconfig.Document, notes []string) {
	written, _ = kubeconfig.ParseDocument(nil)
	StartIfEmpty(written)
	for _, entry := range from.Entries(kubeconfig.Contexts) {
		name, context := kubeconfig.NameOf(entry), entry.Get("context").Clone()
		isGiven := func(other string) bool { return other == name }
		for _, section := range kubeconfig.PairedSections() {
			key := kubeconfig.PairedKey(context, section)
			want := from.Body(section, key.Name)
			if section == kubeconfig.Users && userIsNamed {
				if others := l.Redirected(doc, key, want, nil, isGiven); len(others) > 0 {
					notes = append(notes, fmt.Sprintf("%s is shared, so this also changes %s", key, Redirection(section, others)))
				}
			} else {
				var said []string
				key, said = l.placeApart(doc, name, key, want)
				notes = append(notes, said...)
			}
			context.Set(string(section), yamledit.NewString(key.Name))
			written.EnsureBody(section, key.Name).Assign(want)
		}
		written.EnsureBody(kubeconfig.Contexts, name).Assign(context)
	}
	return written, append(notes, Into(doc, written)...)
}

// placeApart chooses the entry that is to hold want for a context: the usual one, or else one named after both.
func (l List) placeApart(doc *kubeconfig.Document, context string, usual kubeconfig.Key, want *yamledit.Node) (kubeconfig.Key, []string) {
	redirected := func(key kubeconfig.Key) []string {
		return l.Redirected(doc, key, want, nil, func(other string) bool { return other == context })
	}
	section, body := usual.Section, doc.Body(kubeconfig.Contexts, context)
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
	if old := l.Body(section, present.Name); body != nil && old != nil && doc.Entry(section, apart.Name) == nil {
		doc.EnsureBody(section, apart.Name).Assign(old.Clone())
		body.Set(string(section), yamledit.NewString(apart.Name))
	}
	return apart, []string{fmt.Sprintf("context %q got a %s of its own, %q, since writing %s would change %s",
		context, section, apart.Name, usual, Redirection(section, others))}
}
