package yamledit

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
)

// Kind is the type of a value, as kubectl reads it.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"empty", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// Node is one value. The methods that only read accept a nil Node, and treat it as Null. Any number of
// goroutines may call them while none edits the document.
type Node struct {
	kind     Kind
	text     string
	blank    bool
	key      string // in the parent mapping
	parent   *Node
	document *Document // set on the root alone
	children []*Node   // valid once loaded
	loaded   atomic.Bool

	src       *yaml.Node // as written, so possibly an alias; nil for a new value
	copyOf    *yaml.Node // for a new value: where its children are read from, once they are asked for
	index     int        // of the entry in the parent's text
	inherited bool       // comes by a merge key, so src is in another mapping's text
	dirty     bool       // this value, or one inside it, was edited
	replaced  bool       // src says nothing about the present value
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func kindOf(n *yaml.Node) Kind {
	switch {
	case n.Kind == yaml.MappingNode:
		return Map
	case n.Kind == yaml.SequenceNode:
		return List
	case n.Tag == "!!null":
		return Null
	case n.Tag == "!!int", n.Tag == "!!float":
		return Number
	case n.Tag == "!!bool":
		return Bool
	}
	if _, ok := parseBool(n.Value); ok && n.Style == 0 {
		return Bool
	}
	return String
}

// parseBool knows the spellings of YAML 1.1, which is the version that kubectl reads.
func parseBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

func wrap(src *yaml.Node, parent *Node) *Node {
	value := resolve(src)
	n := &Node{kind: kindOf(value), src: src, parent: parent, blank: isImplicit(value)}
	if n.kind != Null {
		n.text = value.Value
	}
	if value.Tag == "!!binary" {
		data, _ := base64.StdEncoding.DecodeString(value.Value)
		n.text = string([]rune(string(data))) // as JSON has it, with no invalid UTF-8
	}
	return n
}

// peek returns the children without keeping them, so that a walk over a whole document never
// holds the expansion of its aliases.
func (n *Node) peek() []*Node {
	if n == nil {
		return nil
	}
	from := cmp.Or(n.src, n.copyOf)
	if n.loaded.Load() || from == nil {
		return n.children
	}
	children := n.read(resolve(from).Content)
	for _, child := range children {
		if n.src == nil {
			child.src, child.copyOf, child.inherited = nil, child.src, false
		}
	}
	return children
}

// unedited returns the parsed node that says all there is to say about n, or nil.
func (n *Node) unedited() *yaml.Node {
	if n == nil || n.dirty || n.src == nil && n.copyOf == nil {
		return nil
	}
	return resolve(cmp.Or(n.src, n.copyOf))
}

func (n *Node) read(content []*yaml.Node) []*Node {
	if n.kind == Map {
		return n.fields(content)
	}
	items := make([]*Node, len(content))
	for i, src := range content {
		items[i] = wrap(src, n)
		items[i].index = i
	}
	return items
}

func (n *Node) fields(content []*yaml.Node) []*Node {
	fields := make([]*Node, 0, len(content)/2)
	merged := false
	for i := 0; i < len(content); i += 2 {
		if content[i].Tag == overriddenTag {
			continue
		}
		if !isMerge(content[i]) {
			field := wrap(content[i+1], n)
			field.key, field.index = resolve(content[i]).Value, i/2
			fields = append(fields, field)
			continue
		}
		merged = true
		for _, source := range slices.Backward(mergeSources(content[i+1])) {
			for _, field := range n.fields(resolve(source).Content) {
				field.inherited = true
				fields = append(fields, field)
			}
		}
	}
	if !merged {
		return fields
	}
	// kubectl lets the last mention of a key win, even if that is by a merge key.
	last := make(map[string]*Node, len(fields))
	for _, field := range fields {
		last[field.key] = field
	}
	return slices.DeleteFunc(fields, func(field *Node) bool { return last[field.key] != field })
}

// Children returns a list's items or a mapping's values, in order. The slice must not be changed.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	if !n.loaded.Load() && cmp.Or(n.src, n.copyOf) != nil {
		n.load()
	}
	return n.children
}

// loading is held while a node gets its children, so that goroutines that read one document all get the same ones.
var loading sync.Mutex

// load makes a node's children, once. They are not made by Parse, since most of a large file is never looked at, and
// aliases can expand to far more values than the text has.
func (n *Node) load() {
	loading.Lock()
	defer loading.Unlock()
	if !n.loaded.Load() {
		n.children = n.peek()
		n.loaded.Store(true)
	}
}

// Any reports whether test holds for the value or for one inside it. It does not go into an alias,
// whose contents it meets where they are written.
func (n *Node) Any(test func(*Node) bool) bool {
	if test(n) {
		return true
	}
	if !n.dirty && n.src != nil && n.src.Kind == yaml.AliasNode {
		return false
	}
	return slices.ContainsFunc(n.peek(), func(child *Node) bool { return child.Any(test) })
}

// Get follows keys down through mappings. It returns nil if one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n.Kind() != Map {
			return nil
		}
		i := slices.IndexFunc(n.Children(), func(field *Node) bool { return field.key == key })
		if i < 0 {
			return nil
		}
		n = n.children[i]
	}
	return n
}

// Kind returns the value's type.
func (n *Node) Kind() Kind {
	if n == nil {
		return Null
	}
	return n.kind
}

// Text returns a scalar as text, and "" for anything else.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// IsBlank reports whether the value is a null that was written as nothing at all, as in "key:".
func (n *Node) IsBlank() bool { return n != nil && n.kind == Null && n.blank }

// Key returns the key that the value has in its mapping.
func (n *Node) Key() string { return n.key }

// HasAnchor reports whether the value, one inside it or one around it carries a YAML anchor, so
// that an edit might show elsewhere.
func (n *Node) HasAnchor() bool {
	for up := n.parent; up != nil; up = up.parent {
		if up.src != nil && up.src.Anchor != "" {
			return true
		}
	}
	return n.src != nil && firstAnchor(n.src) != nil
}

func firstAnchor(n *yaml.Node) *yaml.Node {
	if n.Anchor != "" {
		return n
	}
	for _, child := range n.Content {
		if found := firstAnchor(child); found != nil {
			return found
		}
	}
	return nil
}

// Line returns the line on which the value starts, or that of the nearest parsed value around it.
func (n *Node) Line() int {
	for ; n != nil; n = n.parent {
		if n.src != nil {
			return n.src.Line
		}
	}
	return 1
}

// Errorf returns an error that starts with the value's line and its path.
func (n *Node) Errorf(format string, args ...any) error {
	path := n.Path()
	if path == "" {
		path = "the document"
	}
	return fmt.Errorf("line %d: %s %s", n.Line(), path, fmt.Sprintf(format, args...))
}

// Path returns the way to the value from the top, such as users[0].name.
func (n *Node) Path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == List:
		return n.parent.Path() + "[" + strconv.Itoa(n.index) + "]"
	case n.parent.parent == nil:
		return n.key
	}
	return n.parent.Path() + "." + n.key
}
