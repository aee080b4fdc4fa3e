package kubefile

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
)

// Claim is a set of entries that an owner keeps in a file.
type Claim struct {
	Owner
	// Entries must have passed CheckEntries.
	Entries *kubeconfig.Document
	// Overwrite allows taking over entries that someone else wrote.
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
	used := usedEntries(doc)
	for _, section := range pairedSections() {
		for _, context := range config.Contexts {
			if name := doc.Body(kubeconfig.Contexts, context.Name).Get(string(section)).Text(); context.Name == "" || name == "" || doc.Entry(section, name) == nil {
				return "", problem.New(fmt.Sprintf("context %q has no name, or names no %s that is in it", context.Name, section), fix)
			}
		}
		for _, entry := range doc.Entries(section) {
			if !used[entryKey{section, nameOf(entry)}] {
				return "", problem.New(fmt.Sprintf("%s %q is used by no context", section, nameOf(entry)), "remove it, or add a context for it")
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

type entryKey struct {
	section kubeconfig.Section
	name    string
}

// usedEntries returns the clusters and users that a context pairs, or that its marker names.
func usedEntries(doc *kubeconfig.Document) map[entryKey]bool {
	used := map[entryKey]bool{}
	for _, entry := range doc.Entries(kubeconfig.Contexts) {
		context := entry.Get("context")
		owned := readMarker(context).entries
		for _, section := range pairedSections() {
			used[entryKey{section, context.Get(string(section)).Text()}] = true
			if name, ok := owned[section]; ok {
				used[entryKey{section, name}] = true
			}
		}
	}
	return used
}

// claiming is the state of one Apply.
type claiming struct {
	Claim
	doc *kubeconfig.Document
	// The next four describe doc as it was found.
	found  outline
	used   map[entryKey]bool
	ours   map[entryKey][]string // entries under our marker, or under one that we take over, with their fields
	theirs map[entryKey]Owner    // entries under any other marker
	done   map[entryKey]entryOutcome
	notes  []string
}

type entryOutcome struct {
	owned  bool
	fields []string
}

// Apply makes doc hold the claim's entries, and no others of the same owner. If current-context
// pointed at a context that goes, it moves to successor. After an error, doc must be discarded.
func (c Claim) Apply(doc *kubeconfig.Document, successor string) (notes []string, err error) {
	s := claiming{
		Claim: c, doc: doc, used: usedEntries(doc),
		ours: map[entryKey][]string{}, theirs: map[entryKey]Owner{}, done: map[entryKey]entryOutcome{},
	}
	var released []markedContext
	for _, context := range markedContexts(doc) {
		isOurs := context.ID == c.ID || c.Entries.Entry(kubeconfig.Contexts, context.name) != nil && (c.Overwrite || context.Stack == c.Stack)
		if isOurs {
			released = append(released, context)
			s.ours[entryKey{kubeconfig.Contexts, context.name}] = context.fields
		}
		for section, name := range context.entries {
			if key := (entryKey{section, name}); isOurs {
				s.ours[key] = context.fields
			} else if other, ok := s.theirs[key]; !ok || other.Stack == c.Stack {
				s.theirs[key] = context.Owner
			}
		}
	}

	if s.found = outlineOf(doc); len(released) > 0 {
		s.found = released[0].found
	}

	startIfEmpty(doc)
	for _, entry := range c.Entries.Entries(kubeconfig.Contexts) {
		if err := s.writeContext(nameOf(entry), entry.Get("context")); err != nil {
			return nil, err
		}
	}
	keep := func(context string) bool { return c.Entries.Entry(kubeconfig.Contexts, context) != nil }
	return append(s.notes, release(doc, released, keep, successor)...), nil
}

func (s *claiming) writeContext(name string, want *yamledit.Node) error {
	fields, isOurs := s.ours[entryKey{kubeconfig.Contexts, name}]
	if have := s.doc.Entry(kubeconfig.Contexts, name); have != nil && !isOurs && !s.Overwrite {
		return conflict(entryKey{kubeconfig.Contexts, name}, readMarker(have.Get("context")).Owner)
	}
	m := marker{Owner: s.Owner, found: s.found, entries: map[kubeconfig.Section]string{}}
	for _, section := range pairedSections() {
		key := entryKey{section, want.Get(string(section)).Text()}
		outcome, err := s.writePaired(key)
		if err != nil {
			return err
		}
		if outcome.owned {
			m.entries[section], m.fields = key.name, append(m.fields, outcome.fields...)
		}
		s.doc.Root.Ensure(kubeconfig.Contexts.Key(), yamledit.List) // in a new file, between clusters and users
	}
	// A kubeconfig copied out of a marked file must not bring its marker along.
	want = want.Clone()
	if item := markerItem(want); item != nil {
		want.Get("extensions").DeleteFunc(func(n *yamledit.Node) bool { return n == item })
	}
	m.fields = append(m.fields, mergeEntry(s.doc, kubeconfig.Contexts, name, want, fields).written...)
	m.write(s.doc.Body(kubeconfig.Contexts, name))
	return nil
}

// writePaired writes a cluster or a user, which other contexts may use too.
func (s *claiming) writePaired(key entryKey) (entryOutcome, error) {
	if outcome, ok := s.done[key]; ok {
		return outcome, nil
	}
	existed := s.doc.Entry(key.section, key.name) != nil
	before := s.doc.Body(key.section, key.name).Clone()
	earlier, isOurs := s.ours[key]
	other, isShared := s.theirs[key]
	merged := mergeEntry(s.doc, key.section, key.name, s.Entries.Body(key.section, key.name), earlier)

	outcome := entryOutcome{owned: true, fields: merged.written}
	switch {
	case !existed, s.Overwrite:
	case yamledit.Equal(before, s.doc.Body(key.section, key.name)):
		outcome.owned = isOurs || isShared || s.Repeat && !s.used[key]
	case !isOurs:
		return outcome, conflict(key, other)
	case isShared && key.section == kubeconfig.Users && other.Stack != s.Stack:
		return outcome, conflict(key, other) // the other stack's context would sign as someone else
	}
	if !isOurs {
		s.notes = append(s.notes, merged.notes...)
	}
	s.done[key] = outcome
	return outcome, nil
}

func conflict(key entryKey, owner Owner) error {
	whose := "is already there, and this resource did not write it"
	if owner.ID != "" {
		whose = "belongs to another KubeconfigFile, in stack " + owner.Stack
	}
	return problem.WithHint(fmt.Errorf("%s %q %s", key.section, key.name, whose),
		"give ours another name (%s on the Kubeconfig), or set overwrite to take it over", NameInput(key.section))
}

// NameInput returns the input of the Kubeconfig resource that names a section's entry.
func NameInput(section kubeconfig.Section) string {
	return map[kubeconfig.Section]string{
		kubeconfig.Clusters: "clusterEntryName", kubeconfig.Contexts: "contextName", kubeconfig.Users: "userName",
	}[section]
}
