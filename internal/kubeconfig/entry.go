package kubeconfig

import (
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// Key names an entry.
type Key struct {
	Section Section
	Name    string
}

func (k Key) String() string { return fmt.Sprintf("%s %q", k.Section, k.Name) }

// PairedSections are those of the entries that a context pairs.
func PairedSections() []Section {
	return []Section{Clusters, Users}
}

// PairedKey returns the cluster or the user that a context names.
func PairedKey(context *yamledit.Node, section Section) Key {
	return Key{section, context.Get(string(section)).Text()}
}

// NameOf returns the name of an entry, or of an item of env or extensions.
func NameOf(entry *yamledit.Node) string { return entry.Get("name").Text() }

// IsEmpty reports whether kubectl takes a value as not set. It adds and drops such values freely
// whenever it saves a file, so they count as no difference.
func IsEmpty(n *yamledit.Node) bool {
	if n.Kind() == yamledit.Bool {
		return n.Text() == "false"
	}
	return n.Text() == "" && len(n.Children()) == 0
}

// CurrentContextKey is the top-level key that names the context in use.
const CurrentContextKey = "current-context"

// SetCurrentContext makes kubectl use the named context.
func SetCurrentContext(doc *Document, name string) {
	doc.Root.Set(CurrentContextKey, yamledit.NewString(name))
}

// CurrentContext returns the context that kubectl uses, or "".
func CurrentContext(doc *Document) string { return doc.Root.Get(CurrentContextKey).Text() }

// ExtensionItem returns the named item of an entry's extensions, or nil.
func ExtensionItem(body *yamledit.Node, name string) *yamledit.Node {
	items := body.Get("extensions").Children()
	if i := slices.IndexFunc(items, func(item *yamledit.Node) bool { return NameOf(item) == name }); i >= 0 {
		return items[i]
	}
	return nil
}
