package claim

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// markerName is the name of our item in a context's extensions.
const markerName = "eksauth"

// Owner is one KubeconfigFile resource.
type Owner struct {
	// Stack is "project/stack". A resource may take a context over from another in its stack,
	// since Pulumi renames or replaces by creating the new one before it deletes the old.
	Stack string
	// ID is the resource's own. Only it removes what it wrote.
	ID string
}

// marker says who wrote a context, and what else they wrote for it.
//
// Its format is frozen: it lives in users' files, where any later release must understand it.
type marker struct {
	Owner
	// entries names the cluster and the user. One that was already there is not named.
	entries map[kubeconfig.Section]string
	// fields is merge.Result.Written for all three entries.
	fields []string
	found  outline
}

// outline says which top-level keys were "absent", "null" or "blank" before the owner first wrote
// to the file. With it, removing the entries can give back the file as it was.
type outline map[string]string

func outlineKeys() []string {
	return []string{"clusters", "contexts", kubeconfig.CurrentContextKey, "users"}
}

func outlineOf(doc *kubeconfig.Document) outline {
	o := outline{}
	for _, key := range outlineKeys() {
		switch value := doc.Root.Get(key); {
		case len(doc.Root.Children()) == 0: // a new file stays a whole kubeconfig
		case value == nil:
			o[key] = "absent"
		case value.IsBlank():
			o[key] = "blank"
		case value.Kind() == yamledit.Null:
			o[key] = "null"
		}
	}
	return o
}

// restore puts back the keys that hold nothing again.
func (o outline) restore(doc *kubeconfig.Document) {
	for _, key := range outlineKeys() {
		switch value := doc.Root.Get(key); {
		case value == nil || !kubeconfig.IsEmpty(value):
		case o[key] == "absent":
			doc.Root.Delete(key)
		case o[key] == "blank":
			doc.Root.Set(key, yamledit.NewBlank())
		case o[key] == "null":
			doc.Root.Set(key, yamledit.NewNull())
		}
	}
}

func markerItem(context *yamledit.Node) *yamledit.Node {
	return kubeconfig.ExtensionItem(context, markerName)
}

// readMarker returns the zero marker for a context that has none.
func readMarker(context *yamledit.Node) marker {
	data := markerItem(context).Get("extension")
	if data.Get("id").Text() == "" {
		return marker{}
	}
	m := marker{Owner: Owner{Stack: data.Get("stack").Text(), ID: data.Get("id").Text()}, entries: map[kubeconfig.Section]string{}}
	for _, section := range kubeconfig.PairedSections() {
		if name := data.Get(string(section)).Text(); name != "" {
			m.entries[section] = name
		}
	}
	for _, field := range data.Get("fields").Children() {
		m.fields = append(m.fields, field.Text())
	}
	m.found = outline{}
	for _, key := range data.Get("before").Children() {
		m.found[key.Key()] = key.Text()
	}
	return m
}

func (m marker) write(context *yamledit.Node) {
	data := yamledit.NewMap().Set("stack", yamledit.NewString(m.Stack)).Set("id", yamledit.NewString(m.ID))
	for _, section := range kubeconfig.PairedSections() {
		if name := m.entries[section]; name != "" {
			data.Set(string(section), yamledit.NewString(name))
		}
	}
	if len(m.fields) > 0 {
		data.Set("fields", yamledit.NewStrings(slices.Sorted(slices.Values(m.fields))))
	}
	for _, key := range outlineKeys() {
		if was := m.found[key]; was != "" {
			data.Ensure("before", yamledit.Map).Set(key, yamledit.NewString(was))
		}
	}
	item := markerItem(context)
	if item == nil {
		item = context.Ensure("extensions", yamledit.List).Append(yamledit.NewMap().Set("name", yamledit.NewString(markerName)))
	}
	item.Set("extension", data)
}

// markedContext is a context with its marker.
type markedContext struct {
	name string
	marker
}

func markedContexts(doc *kubeconfig.Document) []markedContext {
	var found []markedContext
	for _, entry := range doc.Entries(kubeconfig.Contexts) {
		if m := readMarker(entry.Get("context")); m.ID != "" {
			found = append(found, markedContext{kubeconfig.NameOf(entry), m})
		}
	}
	return found
}

// Holds reports whether doc has a context with the owner's marker.
func (o Owner) Holds(doc *kubeconfig.Document) bool {
	return slices.ContainsFunc(markedContexts(doc), func(c markedContext) bool { return c.ID == o.ID })
}
