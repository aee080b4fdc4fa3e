package kubeconfig

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Fault is one reason why kubectl cannot load a file. It loads all or nothing, so a fault in any entry stops every context.
type Fault struct {
	Err error
	// Section and Name say which entry the fault is in. Section is "" if it is in none.
	Section Section
	Name    string
	// Node is the value at fault, if there is one. If the fault has one right answer, Cure is the text to put there.
	Node *yamledit.Node
	Cure string
}

func (f Fault) Error() string {
	if f.Section == "" {
		return f.Err.Error()
	}
	return fmt.Sprintf("%v (%s %q)", f.Err, f.Section, ShownName(f.Name))
}

func (f Fault) Unwrap() error { return f.Err }

// Note words the fault as a warning.
func (f Fault) Note() string { return "kubectl cannot load this file: " + problem.Text(f) }

// Config returns what the document means to kubectl, and the first of its faults. It reads all that it can in spite of them.
func (d *Document) Config() (Config, error) {
	config, faults := d.read()
	if len(faults) > 0 {
		return config, faults[0]
	}
	return config, nil
}

// Faults lists every reason why kubectl cannot load the document, as it now stands.
func (d *Document) Faults() []Fault {
	_, faults := d.read()
	return faults
}

// reading collects faults while a document is decoded into client-go's types.
type reading struct {
	faults []Fault
	// section and name are those of the entry being read.
	section Section
	name    string
}

func (d *Document) read() (Config, []Fault) {
	r := reading{faults: d.headerFaults()}
	for _, err := range d.Document.Faults {
		r.faults = append(r.faults, Fault{Err: err})
	}
	var top struct {
		CurrentContext string      `json:"current-context"`
		Extensions     []Extension `json:"extensions"`
		Preferences    struct {
			Colors     bool        `json:"colors"`
			Extensions []Extension `json:"extensions"`
		} `json:"preferences"`
	}
	r.decode(d.Root, &top)
	r.checkExtensions(d.Root)
	r.checkExtensions(d.Root.Get("preferences"))
	config := Config{APIVersion: d.Root.Get("apiVersion").Text(), Kind: d.Root.Get("kind").Text(), CurrentContext: top.CurrentContext}
	config.Clusters = readSection(&r, d, Clusters, func(c *NamedCluster) (*string, any) { return &c.Name, &c.Cluster })
	config.Contexts = readSection(&r, d, Contexts, func(c *NamedContext) (*string, any) { return &c.Name, &c.Context })
	config.Users = readSection(&r, d, Users, func(u *NamedUser) (*string, any) { return &u.Name, &u.User })
	slices.SortStableFunc(r.faults, func(a, b Fault) int { return a.Node.Line() - b.Node.Line() })
	return config, r.faults
}

func readSection[T any](r *reading, d *Document, section Section, fieldsOf func(*T) (name *string, body any)) []T {
	entries := d.Entries(section)
	decoded := make([]T, len(entries))
	for i, entry := range entries {
		r.section, r.name = section, entry.Get("name").Text()
		name, body := fieldsOf(&decoded[i])
		r.decode(entry.Get("name"), name)
		r.decodeBody(entry.Get(string(section)), body)
	}
	return decoded
}

// decodeBody reads what an entry holds beside its name into a Cluster, a Context or a User.
func (r *reading) decodeBody(body *yamledit.Node, target any) {
	r.decode(body, target)
	r.checkExtensions(body)
	switch value := target.(type) {
	case *Cluster:
		r.readBytes(body.Get("certificate-authority-data"), &value.CertificateAuthorityData)
	case *User:
		r.readBytes(body.Get("client-certificate-data"), &value.ClientCertificateData)
		r.readBytes(body.Get("client-key-data"), &value.ClientKeyData)
	}
}

func (r *reading) add(node *yamledit.Node, err error, hint, cure string) {
	r.faults = append(r.faults, Fault{Err: problem.WithHint(err, "%s", hint), Section: r.section, Name: r.name, Node: node, Cure: cure})
}

func (r *reading) decode(n *yamledit.Node, target any) {
	for _, m := range n.DecodeAll(target) {
		switch {
		case m.NeedsQuotes():
			r.add(m.Node, m, "put quotes around it, as eksauth repair does", m.Node.Text())
		case m.Want == yamledit.String && strings.HasSuffix(m.Node.Key(), "-data") && byteList(m.Node) != nil:
		case m.Want == yamledit.String:
			r.add(m.Node, m, "if it is a placeholder, fill it in; if it is text with a colon or brackets, put quotes around it", "")
		case m.Want == yamledit.Bool:
			r.add(m.Node, m, "write it with no quotes", "")
		case m.Node.Key() == "args":
			r.add(m.Node, m, "a list takes one word an item, as in [eks, get-token]", "")
		case m.Want == yamledit.List:
			r.add(m.Node, m, `start each item with "- "`, "")
		default:
			r.add(m.Node, m, "write it as `key: value` lines, and check their indentation", "")
		}
	}
}

// readBytes checks a field that client-go holds as bytes, and leaves it in base64.
func (r *reading) readBytes(n *yamledit.Node, field *string) {
	if data := byteList(n); data != nil {
		*field = base64.StdEncoding.EncodeToString(data)
	} else if _, err := base64.StdEncoding.DecodeString(n.Text()); err != nil {
		r.add(n, n.Errorf("is not base64"), "put the whole value there, in base64 with no spaces, or remove that entry", "")
	}
}

// byteList reads a list of numbers, which is the other form that JSON has for bytes. It returns nil for anything else.
func byteList(n *yamledit.Node) []byte {
	if n.Kind() != yamledit.List {
		return nil
	}
	data := make([]byte, len(n.Children()))
	for i, item := range n.Children() {
		value, err := strconv.ParseUint(item.Text(), 0, 8)
		if item.Kind() != yamledit.Null && (item.Kind() != yamledit.Number || err != nil) {
			return nil
		}
		data[i] = byte(value)
	}
	return data
}

// checkExtensions looks for a name that an earlier extension with any content has taken.
func (r *reading) checkExtensions(holder *yamledit.Node) {
	list := holder.Get("extensions")
	if list.Kind() != yamledit.List {
		return
	}
	taken := map[string]*yamledit.Node{}
	for _, item := range list.Children() {
		name := item.Get("name").Text()
		if earlier := taken[name]; earlier != nil {
			r.add(item, errSameName(item, earlier), "remove one of the two", "")
		} else if item.Get("extension").Kind() != yamledit.Null {
			taken[name] = item
		}
	}
}

// headerFaults checks the top-level apiVersion and kind.
func (d *Document) headerFaults() []Fault {
	var r reading
	for _, n := range d.header("apiVersion") {
		if text := n.Text(); n.Kind() != yamledit.String || !slices.Contains([]string{"", "/", "v1", "/v1"}, text) {
			r.add(n, n.Errorf("must be v1 at the top of a kubeconfig"), "set it to v1, as eksauth repair does", "v1")
		}
	}
	for _, n := range d.header("kind") {
		switch text := n.Text(); {
		case n.Kind() == yamledit.String && (text == "" || text == "Config"):
		case strings.EqualFold(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }), "Config"):
			r.add(n, n.Errorf("must be Config, with one capital letter and nothing around it"), "correct it, as eksauth repair does", "Config")
		default:
			r.add(n, n.Errorf("must be Config"), "check that this is a kubeconfig", "")
		}
	}
	return r.faults
}

// header returns the values that kubectl looks at for a top-level key. For apiVersion and kind alone, it takes the key
// in any letter case: each must be text, and the one that sorts last counts.
func (d *Document) header(key string) (found []*yamledit.Node) {
	var counts *yamledit.Node
	for _, field := range d.Root.Children() {
		switch {
		case !strings.EqualFold(field.Key(), key), field.Kind() == yamledit.Null:
		case field.Kind() != yamledit.String:
			found = append(found, field)
		case counts == nil || field.Key() > counts.Key():
			counts = field
		}
	}
	if counts != nil {
		found = append(found, counts)
	}
	return found
}
