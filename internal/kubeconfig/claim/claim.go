// Package claim keeps the entries of a KubeconfigFile resource in a user's file, and takes them out again.
// A marker on each context says which resource owns it.
package claim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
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
	// Repeat is set when the owner has written before. It then takes back an entry that is just as
	// it would write it and that no context uses, which is what `kubectl config delete-context` leaves.
	Repeat bool
}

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

// claiming is the state of one Apply.
type claiming struct {
	Claim
	doc    *kubeconfig.Document
	writer *merge.Writer
	// The next four describe doc as it was found.
	found  outline
	usage  kubeconfig.Usage
	ours   map[kubeconfig.Key][]string // entries under our marker, or under one that we take over, with their fields
	theirs map[kubeconfig.Key]Owner    // entries under any other marker
	done   map[kubeconfig.Key]entryOutcome
	notes  []string
	// previous are the marked contexts that the claim rewrites or removes.
	previous []markedContext
	// contested marks another stack's contexts that have the name of one of ours, and another server.
	contested map[string]bool
	clashes   []clash
}

// clash is an entry that the claim may not write.
type clash struct {
	kubeconfig.Key
	reason string
	// overwriteCures is set if taking the entry over would do no harm to any context.
	overwriteCures bool
}

type entryOutcome struct {
	owned  bool
	fields []string
}

// Apply makes doc hold the claim's entries, and no others of the same owner. If current-context
// pointed at a context that goes, it moves to successor. After an error, doc must be discarded.
func (c Claim) Apply(doc *kubeconfig.Document, successor string) (notes []string, err error) {
	s := claiming{
		Claim: c, doc: doc,
		ours: map[kubeconfig.Key][]string{}, theirs: map[kubeconfig.Key]Owner{}, done: map[kubeconfig.Key]entryOutcome{},
		contested: map[string]bool{},
	}
	if s.List == nil {
		s.List = kubeconfig.List{{Document: doc}}
	}
	s.writer, s.usage = merge.NewWriter(s.List, doc), s.List.Dependents(doc)
	for _, context := range markedContexts(doc) {
		want := c.Entries.Body(kubeconfig.Contexts, context.name)
		s.contested[context.name] = want != nil && context.ID != c.ID && context.Stack != c.Stack && !s.keepsServer(context.name)
		isOurs := context.ID == c.ID || want != nil && !s.contested[context.name] && (c.Overwrite || context.Stack == c.Stack)
		if isOurs {
			s.previous = append(s.previous, context)
			s.ours[kubeconfig.Key{Section: kubeconfig.Contexts, Name: context.name}] = context.fields
		}
		for section, name := range context.entries {
			if key := (kubeconfig.Key{Section: section, Name: name}); isOurs {
				s.ours[key] = context.fields
			} else if other, ok := s.theirs[key]; !ok || other.Stack == c.Stack {
				s.theirs[key] = context.Owner
			}
		}
	}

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
		outcome.owned = isOurs || isShared || s.Repeat && s.usage[key] == nil
	case !isOurs:
		s.clashes = append(s.clashes, clash{key, belongsTo(other), true})
	}
	if !isOurs {
		s.notes = append(s.notes, merged.Notes...)
	}
	s.done[key] = outcome
	return outcome
}

// mayRedirect reports whether a context may follow a change to an entry. Beside the claim's own, that holds for those
// of its stack that own the entry with it: the provider has checked that they ask for the same, and one must go first.
func (s *claiming) mayRedirect(context string, entryIsOurs bool) bool {
	owner := readMarker(s.doc.Body(kubeconfig.Contexts, context)).Owner
	isGiven := s.Entries.Entry(kubeconfig.Contexts, context) != nil && !s.contested[context]
	return isGiven || owner.ID == s.ID || entryIsOurs && owner.ID != "" && owner.Stack == s.Stack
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
