package yamledit

import "slices"

// Equal reports whether two values mean the same. The order of a mapping's keys does not count.
func Equal(a, b *Node) bool {
	if a.Kind() != b.Kind() || a.Text() != b.Text() {
		return false
	}
	if from := a.unedited(); from != nil && from == b.unedited() {
		return true
	}
	as, bs := a.peek(), b.peek()
	if len(as) != len(bs) {
		return false
	}
	if a.Kind() == Map && !slices.EqualFunc(as, bs, func(x, y *Node) bool { return x.key == y.key }) {
		others := byKey(bs)
		return !slices.ContainsFunc(as, func(x *Node) bool { return others[x.key] == nil || !Equal(x, others[x.key]) })
	}
	return slices.EqualFunc(as, bs, Equal)
}

func byKey(fields []*Node) map[string]*Node {
	index := make(map[string]*Node, len(fields))
	for _, field := range fields {
		index[field.key] = field
	}
	return index
}
