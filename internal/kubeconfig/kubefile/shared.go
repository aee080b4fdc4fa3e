package kubefile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// entryKey names an entry.
type entryKey struct {
	section kubeconfig.Section
	name    string
}

func (k entryKey) String() string { return fmt.Sprintf("%s %q", k.section, k.name) }

// pairedSections are those of the entries that a context pairs.
func pairedSections() []kubeconfig.Section {
	return []kubeconfig.Section{kubeconfig.Clusters, kubeconfig.Users}
}

// pairedKey returns the cluster or the user that a context names.
func pairedKey(context *yamledit.Node, section kubeconfig.Section) entryKey {
	return entryKey{section, context.Get(string(section)).Text()}
}

// ContextsUsing returns the contexts, in any of the files, that use a cluster or user.
func (l List) ContextsUsing(section kubeconfig.Section, name string) (contexts []string) {
	for _, doc := range l.documents() {
		for _, entry := range doc.Entries(kubeconfig.Contexts) {
			if pairedKey(entry.Get("context"), section).name == name && !slices.Contains(contexts, nameOf(entry)) {
				contexts = append(contexts, nameOf(entry))
			}
		}
	}
	return contexts
}

// redirected returns the contexts whose server or signer would change if want were merged into doc's
// entry at key, but for those that the writer was given. doc is one of the list's files, and earlier is as in entryMerge.
func (l List) redirected(doc *kubeconfig.Document, key entryKey, want *yamledit.Node, earlier []string, given func(context string) bool) []string {
	own := doc.Body(key.section, key.name)
	// A new entry may hide one of the same name in another file.
	before, after := cmp.Or(own, l.Body(key.section, key.name)), own.Clone()
	if before == nil {
		return nil
	}
	if (&entryMerge{earlier: earlier}).mergeBody(key.section, after, want); sameMeaning(key.section, before, after) {
		return nil
	}
	return slices.DeleteFunc(l.ContextsUsing(key.section, key.name), given)
}

// redirection completes "would change …" for the contexts that redirected returned.
func redirection(section kubeconfig.Section, contexts []string) string {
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
	startIfEmpty(written)
	for _, entry := range from.Entries(kubeconfig.Contexts) {
		name, context := nameOf(entry), entry.Get("context").Clone()
		isGiven := func(other string) bool { return other == name }
		for _, section := range pairedSections() {
			key := pairedKey(context, section)
			want := from.Body(section, key.name)
			if section == kubeconfig.Users && userIsNamed {
				if others := l.redirected(doc, key, want, nil, isGiven); len(others) > 0 {
					notes = append(notes, fmt.Sprintf("%s is shared, so this also changes %s", key, redirection(section, others)))
				}
			} else {
				var said []string
				key, said = l.placeApart(doc, name, key, want)
				notes = append(notes, said...)
			}
			context.Set(string(section), yamledit.NewString(key.name))
			written.EnsureBody(section, key.name).Assign(want)
		}
		written.EnsureBody(kubeconfig.Contexts, name).Assign(context)
	}
	return written, append(notes, Merge(doc, written)...)
}

// placeApart chooses the entry that is to hold want for a context: the usual one, or else one named after both.
func (l List) placeApart(doc *kubeconfig.Document, context string, usual entryKey, want *yamledit.Node) (entryKey, []string) {
	redirected := func(key entryKey) []string {
		return l.redirected(doc, key, want, nil, func(other string) bool { return other == context })
	}
	section, body := usual.section, doc.Body(kubeconfig.Contexts, context)
	present := pairedKey(body, section)
	if strings.HasPrefix(present.name, usual.name+"/") && len(redirected(present)) == 0 {
		return present, nil // It was set apart before.
	}
	others := redirected(usual)
	if len(others) == 0 {
		return usual, nil
	}
	stem := usual.name + "/" + context
	if context == usual.name {
		stem = usual.name + "/default"
	}
	apart := entryKey{section, stem}
	for n := 2; len(redirected(apart)) > 0; n++ {
		apart.name = fmt.Sprintf("%s-%d", stem, n)
	}
	// The new entry starts as a copy of the context's old one, so that what was added by hand comes along.
	if old := l.Body(section, present.name); body != nil && old != nil && doc.Entry(section, apart.name) == nil {
		doc.EnsureBody(section, apart.name).Assign(old.Clone())
		body.Set(string(section), yamledit.NewString(apart.name))
	}
	return apart, []string{fmt.Sprintf("context %q got a %s of its own, %q, since writing %s would change %s",
		context, section, apart.name, usual, redirection(section, others))}
}
