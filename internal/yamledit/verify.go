package yamledit

import (
	"errors"
	"fmt"
	"slices"
)

// verify parses the edited text, and reports whether it means what the tree does.
func (d *Document) verify(p *patcher, data []byte) (bool, error) {
	if len(data) > MaxSize {
		return false, fmt.Errorf("with this change, %w", errTooLarge())
	}
	if text, want, ok := p.abridge(d.Root); ok {
		if same, _ := d.means(text, want); same {
			return true, nil
		}
	}
	return d.means(data, d.Root)
}

func (d *Document) means(data []byte, want *Node) (bool, error) {
	again, err := Parse(data)
	if errors.Is(err, ErrLimit) {
		return false, fmt.Errorf("with this change, %w", err)
	}
	return err == nil && Equal(again.Root, want) && (again.isJSON || !d.isJSON), nil
}

// abridge returns the edited text and its intended meaning, both without the items of top-level
// lists that neither change nor stand next to a change. Parsing those again would double the time
// of an edit and prove nothing: with no anchors, an item's meaning rests on its own text alone.
func (p *patcher) abridge(root *Node) (text []byte, want *Node, ok bool) {
	if root.kind != Map || !p.canEditInside(root) || firstAnchor(root.src) != nil {
		return nil, nil, false
	}
	splices := slices.Clone(p.splices)
	want = &Node{kind: Map}
	for _, field := range root.children {
		if field.kind == List && !field.inherited && field.src != nil && !field.replaced {
			short := &Node{kind: List, key: field.key}
			items := field.Children()
			for i := 0; i < len(items); i++ {
				first := i
				for i > 0 && i+1 < len(items) && isQuiet(items[i-1], items[i]) && isQuiet(items[i], items[i+1]) {
					i++
				}
				if i > first {
					splices = append(splices, splice{p.entryStart(field.src, items[first].index), p.entryStart(field.src, items[i].index), ""})
				}
				short.children = append(short.children, items[i])
			}
			field = short
		}
		want.children = append(want.children, field)
	}
	if len(splices) == len(p.splices) {
		return nil, nil, false
	}
	text, ok = applySplices(p.text, splices)
	return text, want, ok
}

// isQuiet reports whether two items are unchanged, and were next to each other in the text.
func isQuiet(a, b *Node) bool {
	return a.src != nil && b.src != nil && !a.dirty && !b.dirty && a.index+1 == b.index
}
