// Package merge writes entries into a user's kubeconfig, and keeps what the user added by hand.
package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// into writes every entry of from into doc, over any entry of the same name. What was added to
// such an entry by hand stays, unless it would fight what is written. It returns a note for each
// thing that a user might miss.
func into(doc, from *kubeconfig.Document) (notes []string) {
	StartIfEmpty(doc)
	for _, section := range kubeconfig.Sections() { // in a new file, they come in this order
		if len(from.Entries(section)) > 0 {
			doc.Root.Ensure(section.Key(), yamledit.List)
		}
	}
	for _, section := range append(kubeconfig.PairedSections(), kubeconfig.Contexts) {
		for _, entry := range from.Entries(section) {
			m := Entry(doc, section, kubeconfig.NameOf(entry), entry.Get(string(section)), nil)
			notes = append(notes, m.Notes...)
		}
	}
	return notes
}

// CheckNamespace refuses a name that Kubernetes would not give a namespace.
func CheckNamespace(name string) error {
	if name == "" || len(name) > 63 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" || strings.Trim(name, "-") != name {
		return problem.New("is not a namespace's name", `use up to 63 lower-case letters, digits and "-", with no "-" at either end`)
	}
	return nil
}

// StartIfEmpty gives an empty document a kubeconfig's header.
func StartIfEmpty(doc *kubeconfig.Document) {
	if len(doc.Root.Children()) == 0 {
		doc.Root.Set("apiVersion", yamledit.NewString("v1")).Set("kind", yamledit.NewString("Config"))
	}
}

// Result is what Entry did. A field goes by its path, such as cluster.proxy-url or user.exec.env.HTTPS_PROXY.
type Result struct {
	// Written lists the fields that were set and that could not otherwise be told from ones added by hand.
	Written []string
	// Notes are warnings about what was removed or replaced.
	Notes []string
}

// entryMerge is the state of one Entry.
type entryMerge struct {
	Result
	earlier []string
	// removed names what went and may be missed.
	removed []string
}

// Entry merges want into the named entry of doc. earlier is the Written of the same writer's last merge, if it kept
// that. Those fields are removed when want no longer has them.
func Entry(doc *kubeconfig.Document, section kubeconfig.Section, name string, want *yamledit.Node, earlier []string) Result {
	m := entryMerge{earlier: earlier}
	have := doc.EnsureBody(section, name)
	before := have.Clone()
	m.mergeBody(section, have, want)

	var texts []string
	for _, lost := range m.removed {
		texts = append(texts, fmt.Sprintf("removed %s, which does not go with the new settings", lost))
	}
	texts = append(texts, losses(section, before, have)...)
	for _, paired := range kubeconfig.PairedSections() { // A context may have moved to another cluster or user.
		if was, now := kubeconfig.PairedKey(before, paired), kubeconfig.PairedKey(have, paired); section == kubeconfig.Contexts && was != now {
			texts = append(texts, losses(paired, doc.Body(paired, was.Name), doc.Body(paired, now.Name))...)
		}
	}
	for _, text := range texts {
		m.Notes = append(m.Notes, fmt.Sprintf("%s: %s", kubeconfig.Key{Section: section, Name: name}, text))
	}
	return m.Result
}

func (m *entryMerge) mergeBody(section kubeconfig.Section, have, want *yamledit.Node) {
	if section == kubeconfig.Clusters && !SameServer(have, want) {
		m.earlier = append(slices.Clip(m.earlier), "cluster.tls-server-name") // it named the old server
	}
	m.mergeFields(have, want, string(section))
}

// isReplacedByMerge reports whether a field says where to connect, whom to trust or who signs. A merge removes such a field
// even if it was added by hand, since it would fight the new ones or silently win over them.
func isReplacedByMerge(path string) bool {
	section, field, _ := strings.Cut(path, ".")
	if variable, ok := strings.CutPrefix(field, "exec.env."); ok {
		return isRoutineVariable(variable) || identity.EffectOf(variable) != identity.NoEffect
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
	return name == string(identity.Profile) || name == "AWS_CLI_AUTO_PROMPT" || name == authenticator.ExecInfoVariable
}

func (m *entryMerge) mayRemove(path string) bool {
	return isReplacedByMerge(path) || slices.Contains(m.earlier, path)
}

func (m *entryMerge) noteWritten(path string) {
	if !isReplacedByMerge(path) {
		m.Written = append(m.Written, path)
	}
}

func isNamedList(key string) bool { return key == "env" || key == "extensions" }

func (m *entryMerge) mergeFields(have, want *yamledit.Node, path string) {
	for _, field := range want.Children() {
		switch key := field.Key(); {
		case kubeconfig.IsEmpty(field), isNamedList(key):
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
		drop := !kubeconfig.IsEmpty(field) && kubeconfig.IsEmpty(want.Get(key)) && m.mayRemove(path+"."+key)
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
		wanted[kubeconfig.NameOf(item)] = item
	}
	present := map[string]bool{}
	for _, item := range have.Get(key).Children() {
		if with := wanted[kubeconfig.NameOf(item)]; with != nil {
			item.Assign(with)
			present[kubeconfig.NameOf(item)] = true
		}
	}
	for _, item := range want.Children() {
		if name := kubeconfig.NameOf(item); wanted[name] == item {
			m.noteWritten(prefix + name)
			if !present[name] {
				have.Ensure(key, yamledit.List).Append(item)
			}
		}
	}
	if list := have.Get(key); len(list.Children()) > 0 {
		list.DeleteFunc(func(item *yamledit.Node) bool {
			name := kubeconfig.NameOf(item)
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
