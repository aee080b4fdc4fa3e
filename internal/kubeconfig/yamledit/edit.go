package yamledit

import "slices"

// NewString returns a text value.
func NewString(text string) *Node { return &Node{kind: String, text: text} }

// NewNull returns a null value.
func NewNull() *Node { return &Node{} }

// NewBlank returns a null value that is written as nothing at all, where the syntax allows.
func NewBlank() *Node { return &Node{blank: true} }

// NewMap returns an empty mapping.
func NewMap() *Node { return &Node{kind: Map} }

// NewList returns a list of copies of items.
func NewList(items ...*Node) *Node {
	list := &Node{kind: List}
	for _, item := range items {
		list.Append(item)
	}
	return list
}

// NewStrings returns a list of text values.
func NewStrings(texts []string) *Node {
	list := NewList()
	for _, text := range texts {
		list.Append(NewString(text))
	}
	return list
}

// Clone returns a copy that belongs to no document.
func (n *Node) Clone() *Node { return n.copyInto(nil, "") }

func (n *Node) copyInto(parent *Node, key string) *Node {
	c := &Node{kind: n.Kind(), text: n.Text(), parent: parent, key: key, blank: n.IsBlank(), copyOf: n.unedited()}
	if c.copyOf != nil {
		return c // copied as it is read, so that an alias is not expanded for nothing
	}
	for _, child := range n.peek() {
		c.children = append(c.children, child.copyInto(c, child.key))
	}
	return c
}

func (n *Node) touch() {
	for ; n != nil && !n.dirty; n = n.parent {
		n.dirty = true
	}
}

// become makes n an empty value of the given kind, unless it is of that kind already.
func (n *Node) become(kind Kind) {
	if n.kind != kind {
		n.replace(&Node{kind: kind})
	}
}

func (n *Node) replace(value *Node) {
	c := value.Clone()
	n.kind, n.text, n.blank, n.children = c.kind, c.text, c.blank, c.Children()
	n.replaced = true
	n.loaded.Store(true)
	for _, child := range n.children {
		child.parent = n
	}
	n.touch()
}

// Set gives key a copy of value, making n a mapping if it is not one, and returns n.
// Whatever the old and new value have in common keeps its text.
func (n *Node) Set(key string, value *Node) *Node {
	n.become(Map)
	if old := n.Get(key); old != nil {
		old.Assign(value)
		return n
	}
	n.add(value.copyInto(n, key))
	return n
}

// add makes child the last, or the last but one where a line break after the last would become part of its value.
func (n *Node) add(child *Node) {
	root := n
	for root.parent != nil {
		root = root.parent
	}
	at := len(n.Children())
	if at > 0 && root.document != nil {
		if last := n.children[at-1]; last.src != nil && lastLeaf(last.src) == root.document.openEnd {
			at--
		}
	}
	n.children = slices.Insert(n.children, at, child)
	n.touch()
}

// Ensure returns the value of key, having made it an empty list or mapping if it was not of that kind.
func (n *Node) Ensure(key string, kind Kind) *Node {
	if n.Get(key).Kind() != kind {
		n.Set(key, &Node{kind: kind})
	}
	return n.Get(key)
}

// Append adds a copy of item, making n a list if it is not one, and returns the copy. It is for lists whose
// order does not matter: see add.
func (n *Node) Append(item *Node) *Node {
	n.become(List)
	added := item.copyInto(n, "")
	n.add(added)
	return added
}

// Delete removes key from a mapping, if it is there.
func (n *Node) Delete(key string) {
	n.DeleteFunc(func(field *Node) bool { return n.kind == Map && field.key == key })
}

// DeleteFunc removes the children for which drop returns true.
func (n *Node) DeleteFunc(drop func(*Node) bool) {
	before := n.Children()
	if after := slices.DeleteFunc(slices.Clone(before), drop); len(after) < len(before) {
		n.children = after
		n.touch()
	}
}

// Assign makes n equal to value by the smallest edits it can find in one pass.
func (n *Node) Assign(value *Node) {
	switch from := n.unedited(); {
	case from != nil && from == value.unedited():
	case n.kind != value.Kind() || n.text != value.Text():
		n.replace(value)
	case n.kind == Map:
		n.assignFields(value.peek())
	case n.kind == List:
		n.assignItems(value.peek())
	}
}

func (n *Node) assignFields(want []*Node) {
	wanted := byKey(want)
	n.DeleteFunc(func(field *Node) bool { return wanted[field.key] == nil })
	have := byKey(n.children)
	for _, field := range want {
		if old := have[field.key]; old != nil {
			old.Assign(field)
			continue
		}
		n.add(field.copyInto(n, field.key))
	}
}

// assignItems keeps every old item when the new list only adds to the old, and the reverse.
func (n *Node) assignItems(want []*Node) {
	have := n.Children()
	items := make([]*Node, 0, len(want))
	for len(have) > 0 || len(want) > 0 {
		switch {
		case len(have) == len(want), len(have) > 0 && len(want) > 0 && Equal(have[0], want[0]):
			have[0].Assign(want[0])
			items = append(items, have[0])
			have, want = have[1:], want[1:]
		case len(have) > len(want):
			have = have[1:]
			n.touch()
		default:
			items = append(items, want[0].copyInto(n, ""))
			want = want[1:]
			n.touch()
		}
	}
	n.children = items
}
