// Package claim keeps the entries of a KubeconfigFile resource in a user's file, and takes them out again.
// A marker on each context says which resource owns it.
package claim

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// Claim is a set of entries that an owner keeps in a file.
type Claim struct {
	Owner
	// Entries must have passed CheckEntries.
	Entries *kubeconfig.Document
	// List, if set, is all the files that kubectl reads, the one that is changed among them.
	List kubeconfig.List
	// Overwrite allows taking over entries that someone else wrote, unless that redirects another context.
	Overwrite bool
	// HasWritten is set if the owner has written before. `kubectl config delete-context` removes the marker but leaves
	// the cluster and the user. Such an owner takes those back, if they are unchanged and no context uses them.
	HasWritten bool
}

// claiming is the state of one Apply.
type claiming struct {
	Claim
	doc    *kubeconfig.Document
	writer *merge.Writer

	// usage, previous, ours, theirs and contested describe doc before any change.
	usage kubeconfig.Usage
	// previous has the marked contexts that are the claim's own, or that it takes over.
	previous []markedContext
	// ours has the entries that those contexts own, each with the fields that were written last time.
	ours map[kubeconfig.Key][]string
	// theirs has the entries that any other marked context owns.
	theirs map[kubeconfig.Key]Owner
	// contested marks another stack's contexts that have the name of one of ours, and another server.
	contested map[string]bool
	// found is the outline that the file had before this owner first wrote to it.
	found outline

	done    map[kubeconfig.Key]entryOutcome
	notes   []string
	clashes []clash
}

// entryOutcome says whether the claim owns a cluster or user that it wrote, and which optional fields it set.
type entryOutcome struct {
	owned  bool
	fields []string
}

// Apply makes doc hold the claim's entries, and no others of the same owner. If current-context
// pointed at a context that goes, it moves to successor. After an error, doc must be discarded.
func (c Claim) Apply(doc *kubeconfig.Document, successor string) (notes []string, err error) {
	if c.List == nil {
		c.List = kubeconfig.List{{Document: doc}}
	}
	s := claiming{Claim: c, doc: doc, writer: merge.NewWriter(c.List, doc), usage: c.List.Dependents(doc), done: map[kubeconfig.Key]entryOutcome{}}
	s.readOwners()
	if s.found = outlineOf(doc); len(s.previous) > 0 {
		s.found = s.previous[0].found
	}

	merge.StartIfEmpty(doc)
	for _, entry := range c.Entries.Entries(kubeconfig.Contexts) {
		s.writeContext(kubeconfig.NameOf(entry), entry.Get("context"))
	}
	if len(s.clashes) > 0 {
		return nil, s.refusal()
	}
	keep := func(context string) bool { return c.Entries.Entry(kubeconfig.Contexts, context) != nil }
	return append(s.notes, removeContexts(s.List, doc, s.previous, keep, successor)...), nil
}

// readOwners sorts the marked entries into ours and theirs. A context of the same name is taken over from a resource of
// the same stack, which is how a rename works, and from any other only under Overwrite.
func (s *claiming) readOwners() {
	s.ours, s.theirs, s.contested = map[kubeconfig.Key][]string{}, map[kubeconfig.Key]Owner{}, map[string]bool{}
	for _, context := range markedContexts(s.doc) {
		isWanted := s.Entries.Body(kubeconfig.Contexts, context.name) != nil
		s.contested[context.name] = isWanted && context.ID != s.ID && context.Stack != s.Stack && !s.keepsServer(context.name)
		isOurs := context.ID == s.ID || isWanted && !s.contested[context.name] && (s.Overwrite || context.Stack == s.Stack)
		if isOurs {
			s.previous = append(s.previous, context)
			s.ours[kubeconfig.Key{Section: kubeconfig.Contexts, Name: context.name}] = context.fields
		}
		for section, name := range context.entries {
			if key := (kubeconfig.Key{Section: section, Name: name}); isOurs {
				s.ours[key] = context.fields
			} else if other, ok := s.theirs[key]; !ok || other.Stack == s.Stack {
				s.theirs[key] = context.Owner
			}
		}
	}
}

// keepsServer reports whether one of the claim's contexts has the same server in the file, or none.
func (s *claiming) keepsServer(context string) bool {
	have := s.List.Body(kubeconfig.Clusters, s.doc.Body(kubeconfig.Contexts, context).Get("cluster").Text())
	want := s.Entries.Body(kubeconfig.Clusters, s.Entries.Body(kubeconfig.Contexts, context).Get("cluster").Text())
	return have == nil || merge.SameServer(have, want)
}

func (s *claiming) writeContext(name string, want *yamledit.Node) {
	key := kubeconfig.Key{Section: kubeconfig.Contexts, Name: name}
	fields, isOurs := s.ours[key]
	if s.contested[name] || s.doc.Entry(key.Section, name) != nil && !isOurs && !s.Overwrite {
		s.clashes = append(s.clashes, clash{key, belongsTo(readMarker(s.doc.Body(key.Section, name)).Owner), !s.contested[name]})
	}
	m := marker{Owner: s.Owner, found: s.found, entries: map[kubeconfig.Section]string{}}
	for _, section := range kubeconfig.PairedSections() {
		key := kubeconfig.PairedKey(want, section)
		outcome := s.writePaired(key)
		if outcome.owned {
			m.entries[section], m.fields = key.Name, append(m.fields, outcome.fields...)
		}
		s.doc.Root.Ensure(kubeconfig.Contexts.Key(), yamledit.List) // in a new file, between clusters and users
	}
	// A kubeconfig copied out of a marked file must not bring its marker along.
	want = want.Clone()
	if item := markerItem(want); item != nil {
		want.Get("extensions").DeleteFunc(func(n *yamledit.Node) bool { return n == item })
	}
	merged := merge.Entry(s.doc, kubeconfig.Contexts, name, want, fields)
	if m.fields = append(m.fields, merged.Written...); !isOurs {
		s.notes = append(s.notes, merged.Notes...)
	}
	m.write(s.doc.Body(kubeconfig.Contexts, name))
}

// writePaired writes a cluster or a user, which other contexts may use too.
func (s *claiming) writePaired(key kubeconfig.Key) entryOutcome {
	if outcome, ok := s.done[key]; ok {
		return outcome
	}
	existed := s.doc.Entry(key.Section, key.Name) != nil
	before, want := s.doc.Body(key.Section, key.Name).Clone(), s.Entries.Body(key.Section, key.Name)
	earlier, isOurs := s.ours[key]
	other, isShared := s.theirs[key]
	redirected := s.writer.Redirected(key, want, earlier, func(context string) bool { return s.mayRedirect(context, isOurs) })
	merged := merge.Entry(s.doc, key.Section, key.Name, want, earlier)

	outcome := entryOutcome{owned: true, fields: merged.Written}
	switch {
	case len(redirected) > 0:
		s.clashes = append(s.clashes, clash{key, "is in use, and writing it would change " + merge.Redirection(key.Section, redirected), false})
	case !existed, s.Overwrite:
	case yamledit.Equal(before, s.doc.Body(key.Section, key.Name)):
		outcome.owned = isOurs || isShared || s.HasWritten && s.usage[key] == nil
	case !isOurs:
		s.clashes = append(s.clashes, clash{key, belongsTo(other), true})
	}
	if !isOurs {
		s.notes = append(s.notes, merged.Notes...)
	}
	s.done[key] = outcome
	return outcome
}

// mayRedirect reports whether the claim may change the server or the signer of a context by writing an entry.
//
// It may for its own contexts. It also may for a context of another resource in the same stack, if the two own the entry
// together. The provider has checked that both ask for the same change, and one of them has to make it first.
func (s *claiming) mayRedirect(context string, entryIsOurs bool) bool {
	owner := readMarker(s.doc.Body(kubeconfig.Contexts, context)).Owner
	isGiven := s.Entries.Entry(kubeconfig.Contexts, context) != nil && !s.contested[context]
	return isGiven || owner.ID == s.ID || entryIsOurs && owner.ID != "" && owner.Stack == s.Stack
}
