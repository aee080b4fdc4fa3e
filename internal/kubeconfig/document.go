package kubeconfig

import (
	"cmp"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Section is one of a kubeconfig's lists of named entries. Its value is the key of an entry's body.
type Section string

// The sections.
const (
	Clusters Section = "cluster"
	Contexts Section = "context"
	Users    Section = "user"
)

// Sections lists them in the order that kubectl writes them.
func Sections() []Section { return []Section{Clusters, Contexts, Users} }

// Key returns the section's key in the kubeconfig.
func (s Section) Key() string { return string(s) + "s" }

// Document is a kubeconfig that someone else wrote. Edits keep the rest of its text as it is.
type Document struct {
	*yamledit.Document

	entries map[Section]map[string]*yamledit.Node
}

// ParseDocument reads a kubeconfig, which may be empty. It fails only for one that kubectl cannot load either, and that
// has no outline to edit: Faults lists what else kubectl would refuse. Its errors give the line and quote no value.
func ParseDocument(data []byte) (*Document, error) {
	text, err := yamledit.Parse(data)
	if err != nil {
		return nil, err
	}
	return NewDocument(text)
}

// DocumentOf returns a kubeconfig of ours as a document, which is the form that merging takes.
func DocumentOf(config Config) (*Document, error) {
	return NewDocument(&yamledit.Document{Root: yamledit.Encode(config)})
}

// NewDocument is ParseDocument for text that is already parsed.
func NewDocument(text *yamledit.Document) (*Document, error) {
	d := &Document{Document: text, entries: map[Section]map[string]*yamledit.Node{}}
	if err := d.checkIsKubeconfig(); err != nil {
		return nil, problem.WithHint(err, "check that this is a kubeconfig, and that it is whole")
	}
	for _, section := range Sections() {
		if err := d.index(section); err != nil {
			return nil, problem.WithHint(err, mendEntry)
		}
	}
	return d, nil
}

const mendEntry = "mend or remove that entry; if the file was cut off, restore it from a copy"

func (d *Document) checkIsKubeconfig() error {
	if err := d.Root.Expect(yamledit.Map); err != nil {
		return err
	}
	for _, fault := range d.headerFaults() {
		isSlip := fault.Cure != "" && slices.ContainsFunc(Sections(), func(s Section) bool { return d.Root.Get(s.Key()) != nil })
		if !isSlip {
			return fault
		}
	}
	return d.Root.Get("current-context").Expect(yamledit.String)
}

func (d *Document) index(section Section) error {
	list := d.Root.Get(section.Key())
	if err := list.Expect(yamledit.List); err != nil {
		return err
	}
	index := make(map[string]*yamledit.Node, len(list.Children()))
	for _, entry := range list.Children() {
		name := entry.Get("name")
		if err := cmp.Or(entry.Expect(yamledit.Map), name.Expect(yamledit.String), entry.Get(string(section)).Expect(yamledit.Map)); err != nil {
			return err
		}
		if earlier := index[name.Text()]; earlier != nil {
			return errSameName(entry, earlier)
		}
		index[name.Text()] = entry
	}
	d.entries[section] = index
	return nil
}

func errSameName(entry, earlier *yamledit.Node) error {
	if entry.Get("name").Text() == "" {
		return entry.Errorf("has no name, like the entry at line %d, and kubectl refuses two such", earlier.Line())
	}
	return entry.Errorf("has the same name as the entry at line %d, which kubectl refuses", earlier.Line())
}

// Entries returns a section's entries, in order.
func (d *Document) Entries(section Section) []*yamledit.Node {
	return d.Root.Get(section.Key()).Children()
}

// Entry returns the named entry, or nil.
func (d *Document) Entry(section Section, name string) *yamledit.Node {
	return d.entries[section][name]
}

// Body returns what the named entry holds beside its name, or nil.
func (d *Document) Body(section Section, name string) *yamledit.Node {
	return d.Entry(section, name).Get(string(section))
}

// EnsureBody is Body, but adds an empty entry if there is none.
func (d *Document) EnsureBody(section Section, name string) *yamledit.Node {
	if d.Entry(section, name) == nil {
		entry := yamledit.NewMap().Set("name", yamledit.NewString(name))
		d.entries[section][name] = d.Root.Ensure(section.Key(), yamledit.List).Append(entry)
	}
	return d.Entry(section, name).Ensure(string(section), yamledit.Map)
}

// Keys names every entry.
func (d *Document) Keys() (keys []Key) {
	for _, section := range Sections() {
		for _, entry := range d.Entries(section) {
			keys = append(keys, Key{section, NameOf(entry)})
		}
	}
	return keys
}

// Remove takes out the named entries, where they are there. Each call goes through the whole section.
func (d *Document) Remove(section Section, names ...string) {
	gone := map[*yamledit.Node]bool{}
	for _, name := range names {
		gone[d.Entry(section, name)] = true
		delete(d.entries[section], name)
	}
	d.Root.Get(section.Key()).DeleteFunc(func(entry *yamledit.Node) bool { return gone[entry] })
}
