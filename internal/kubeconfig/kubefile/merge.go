package kubefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Merge writes every entry of from into doc, over any entry of the same name. What was added to
// such an entry by hand stays, unless it would fight what is written. It returns a note for each
// thing that a user might miss.
func Merge(doc, from *kubeconfig.Document) (notes []string) {
	startIfEmpty(doc)
	for _, section := range kubeconfig.Sections() { // in a new file, they come in this order
		if len(from.Entries(section)) > 0 {
			doc.Root.Ensure(section.Key(), yamledit.List)
		}
	}
	for _, section := range append(pairedSections(), kubeconfig.Contexts) {
		for _, entry := range from.Entries(section) {
			m := mergeEntry(doc, section, nameOf(entry), entry.Get(string(section)), nil)
			notes = append(notes, m.notes...)
		}
	}
	return notes
}

// DocumentOf returns a kubeconfig in the form that Merge takes.
func DocumentOf(config kubeconfig.Config) (*kubeconfig.Document, error) {
	text, err := config.JSON()
	if err != nil {
		return nil, err
	}
	return kubeconfig.ParseDocument([]byte(text))
}

// SetCurrentContext makes kubectl use the named context.
func SetCurrentContext(doc *kubeconfig.Document, name string) {
	doc.Root.Set(currentContext, yamledit.NewString(name))
}

// CurrentContext returns the context that kubectl uses, or "".
func CurrentContext(doc *kubeconfig.Document) string { return doc.Root.Get(currentContext).Text() }

// CheckNamespace refuses a name that Kubernetes would not give a namespace.
func CheckNamespace(name string) error {
	if name == "" || len(name) > 63 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" || strings.Trim(name, "-") != name {
		return problem.New("is not a namespace's name", `use up to 63 lower-case letters, digits and "-", with no "-" at either end`)
	}
	return nil
}

const currentContext = "current-context"

func nameOf(entry *yamledit.Node) string { return entry.Get("name").Text() }

func startIfEmpty(doc *kubeconfig.Document) {
	if len(doc.Root.Children()) == 0 {
		doc.Root.Set("apiVersion", yamledit.NewString("v1")).Set("kind", yamledit.NewString("Config"))
	}
}

// entryMerge writes one entry. A field goes by its path, such as cluster.proxy-url or
// user.exec.env.HTTPS_PROXY.
type entryMerge struct {
	// earlier lists the fields that the same writer set last time. It may remove those.
	earlier []string
	// written lists the fields set now that could not otherwise be told from ones added by hand.
	written []string
	// removed names what went and may be missed.
	removed []string
	notes   []string
}

func mergeEntry(doc *kubeconfig.Document, section kubeconfig.Section, name string, want *yamledit.Node, earlier []string) entryMerge {
	m := entryMerge{earlier: earlier}
	have := doc.EnsureBody(section, name)
	before := have.Clone()
	m.mergeBody(section, have, want)

	var texts []string
	for _, lost := range m.removed {
		texts = append(texts, fmt.Sprintf("removed %s, which does not go with the new settings", lost))
	}
	texts = append(texts, replaced(section, before, have)...)
	for _, paired := range pairedSections() { // A context may have moved to another cluster or user.
		if was, now := pairedKey(before, paired), pairedKey(have, paired); section == kubeconfig.Contexts && was != now {
			texts = append(texts, replaced(paired, doc.Body(paired, was.name), doc.Body(paired, now.name))...)
		}
	}
	for _, text := range texts {
		m.notes = append(m.notes, fmt.Sprintf("%s: %s", entryKey{section, name}, text))
	}
	return m
}

func (m *entryMerge) mergeBody(section kubeconfig.Section, have, want *yamledit.Node) {
	if section == kubeconfig.Clusters && !sameServer(have, want) {
		m.earlier = append(slices.Clip(m.earlier), "cluster.tls-server-name") // it named the old server
	}
	m.mergeFields(have, want, string(section))
}

// decides reports whether a field is part of where to connect, whom to trust or who signs. Such a
// field is always the writer's: one left over would fight the new ones, or silently win over them.
func decides(path string) bool {
	section, field, _ := strings.Cut(path, ".")
	if variable, ok := strings.CutPrefix(field, "exec.env."); ok {
		return isRoutineVariable(variable) || choosesCredentials(variable)
	}
	return slices.Contains(map[string][]string{
		"cluster": {"server", "certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify"},
		"context": {"cluster", "user"},
		"user": {
			"exec.apiVersion", "exec.command", "exec.args", "exec.installHint", "token", "tokenFile", "username", "password",
			"client-certificate", "client-certificate-data", "client-key", "client-key-data", "auth-provider", "exec",
		},
	}[section], field)
}

// isRoutineVariable reports whether the tools that write exec blocks set a variable by themselves.
func isRoutineVariable(name string) bool {
	return name == "AWS_PROFILE" || name == "AWS_CLI_AUTO_PROMPT" || name == token.ExecInfoVariable
}

// isEmpty reports whether kubectl takes a value as not set. It adds and drops such values freely
// whenever it saves a file, so they count as no difference.
func isEmpty(n *yamledit.Node) bool {
	if n.Kind() == yamledit.Bool {
		return n.Text() == "false"
	}
	return n.Text() == "" && len(n.Children()) == 0
}

func (m *entryMerge) mayRemove(path string) bool {
	return decides(path) || slices.Contains(m.earlier, path)
}

func (m *entryMerge) noteWritten(path string) {
	if !decides(path) {
		m.written = append(m.written, path)
	}
}

func isNamedList(key string) bool { return key == "env" || key == "extensions" }

func (m *entryMerge) mergeFields(have, want *yamledit.Node, path string) {
	for _, field := range want.Children() {
		switch key := field.Key(); {
		case isEmpty(field), isNamedList(key):
		case path == "user" && key == "exec":
			m.mergeFields(have.Ensure(key, yamledit.Map), field, "user.exec")
		default:
			have.Set(key, field)
			m.noteWritten(path + "." + key)
		}
	}
	for _, key := range []string{"env", "extensions"} {
		m.mergeNamed(have, want.Get(key), key, path+"."+key+".")
	}
	have.DeleteFunc(func(field *yamledit.Node) bool {
		key := field.Key()
		drop := !isEmpty(field) && isEmpty(want.Get(key)) && m.mayRemove(path+"."+key)
		if drop && path != "user.exec" {
			m.removed = append(m.removed, key)
		}
		return drop
	})
}

// mergeNamed merges the list at key item by item, going by their names.
func (m *entryMerge) mergeNamed(have, want *yamledit.Node, key, prefix string) {
	wanted := map[string]*yamledit.Node{}
	for _, item := range want.Children() {
		wanted[nameOf(item)] = item
	}
	present := map[string]bool{}
	for _, item := range have.Get(key).Children() {
		if with := wanted[nameOf(item)]; with != nil {
			item.Assign(with)
			present[nameOf(item)] = true
		}
	}
	for _, item := range want.Children() {
		if name := nameOf(item); wanted[name] == item {
			m.noteWritten(prefix + name)
			if !present[name] {
				have.Ensure(key, yamledit.List).Append(item)
			}
		}
	}
	if list := have.Get(key); len(list.Children()) > 0 {
		list.DeleteFunc(func(item *yamledit.Node) bool {
			name := nameOf(item)
			drop := wanted[name] == nil && m.mayRemove(prefix+name)
			if drop && !isRoutineVariable(name) {
				m.removed = append(m.removed, name+" from "+key)
			}
			return drop
		})
		if len(list.Children()) == 0 {
			have.Delete(key)
		}
	}
}
