package kubeconfig

import (
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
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

const mendEntry = "mend or remove that entry; if the file was cut off, restore it from a copy"

// ParseDocument reads a kubeconfig, which may be empty, and checks its outline. Its errors give
// the line and quote no value.
func ParseDocument(data []byte) (*Document, error) {
	text, err := yamledit.Parse(data)
	if err != nil {
		return nil, err
	}
	return NewDocument(text)
}

// NewDocument is ParseDocument for text that is already parsed.
func NewDocument(text *yamledit.Document) (*Document, error) {
	if err := checkIsKubeconfig(text.Root); err != nil {
		return nil, problem.WithHint(err, "check that this is a kubeconfig, and that it is whole")
	}
	d := &Document{Document: text, entries: map[Section]map[string]*yamledit.Node{}}
	for _, section := range Sections() {
		if err := d.index(section); err != nil {
			return nil, problem.WithHint(err, mendEntry)
		}
	}
	if err := d.checkEnding(); err != nil {
		return nil, problem.WithHint(err, mendEntry)
	}
	return d, nil
}

func checkIsKubeconfig(root *yamledit.Node) error {
	if err := root.Expect(yamledit.Map); err != nil {
		return err
	}
	if kind := root.Get("kind"); kind.Text() != "" && kind.Text() != "Config" {
		return kind.Errorf("must be Config")
	}
	keys := []string{"apiVersion", "kind", "clusters", "contexts", "users", "current-context", "preferences", "extensions"}
	if len(root.Children()) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return root.Get(key) != nil }) {
		return root.Errorf("has none of a kubeconfig's keys, such as clusters or users")
	}
	return root.Get("current-context").Expect(yamledit.String)
}

func (d *Document) index(section Section) error {
	list := d.Root.Get(section.Key())
	if err := list.Expect(yamledit.List); err != nil {
		return err
	}
	index := make(map[string]*yamledit.Node, len(list.Children()))
	for _, entry := range list.Children() {
		if err := entry.Expect(yamledit.Map); err != nil {
			return err
		}
		name := entry.Get("name")
		if name.Kind() == yamledit.Null {
			return entry.Errorf("has no name")
		}
		if err := name.Expect(yamledit.String); err != nil {
			return err
		}
		if earlier := index[name.Text()]; earlier != nil {
			return entry.Errorf("has the same name as the entry at line %d, which kubectl refuses", earlier.Line())
		}
		if err := entry.Get(string(section)).Expect(yamledit.Map); err != nil {
			return err
		}
		index[name.Text()] = entry
	}
	d.entries[section] = index
	return nil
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

// Remove takes out the named entry, if it is there.
func (d *Document) Remove(section Section, name string) {
	if entry := d.Entry(section, name); entry != nil {
		d.Root.Get(section.Key()).DeleteFunc(func(n *yamledit.Node) bool { return n == entry })
		delete(d.entries[section], name)
	}
}

// Config returns the document's meaning. An error names the entry and the field at fault.
func (d *Document) Config() (Config, error) {
	config := Config{
		APIVersion:     d.Root.Get("apiVersion").Text(),
		Kind:           d.Root.Get("kind").Text(),
		CurrentContext: d.Root.Get("current-context").Text(),
	}
	var err error
	if config.Clusters, err = decodeSection[NamedCluster](d, Clusters); err != nil {
		return Config{}, err
	}
	if config.Contexts, err = decodeSection[NamedContext](d, Contexts); err != nil {
		return Config{}, err
	}
	if config.Users, err = decodeSection[NamedUser](d, Users); err != nil {
		return Config{}, err
	}
	return config, nil
}

func decodeSection[T any](d *Document, section Section) ([]T, error) {
	entries := d.Entries(section)
	decoded := make([]T, len(entries))
	for i, entry := range entries {
		if err := entry.Decode(&decoded[i]); err != nil {
			return nil, problem.WithHint(fmt.Errorf("%s %q: %w", section, entry.Get("name").Text(), err),
				"kubectl cannot read that either; a list takes one word an item, as in [eks, get-token]")
		}
	}
	return decoded, nil
}
