package yamledit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splice puts text in place of the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

// patcher turns the edits in a tree into splices. Adding an entry and removing it are exact
// inverses: in block style an entry owns the line break before it, and in brackets the comma.
type patcher struct {
	source
	style
	splices  []splice
	edited   map[*yaml.Node]*Node // what each edited piece of text now means
	anchor   *yaml.Node           // the first anchor that an edit touched
	repeated error                // set if an edit touched a key that its mapping has twice
}

func newPatcher(d *Document) *patcher {
	p := &patcher{source: newSource(d.text), style: defaultStyle(), edited: map[*yaml.Node]*Node{}}
	p.json, p.newline = d.isJSON, lineEnd(d.text)
	if top := d.Root.src; top != nil && top.Kind == yaml.MappingNode && len(top.Content) > 0 {
		p.learnStyle(top)
	}
	return p
}

func (p *patcher) learnStyle(top *yaml.Node) {
	if p.json {
		if indent, ownLine := p.indentBefore(p.entryStart(top, 0)); ownLine {
			p.step = indent
		}
		if !isBlank(p.at(p.indicatorEnd(top, 0))) {
			p.space = ""
		}
		return
	}
	for i := 1; i < len(top.Content); i += 2 {
		if list := top.Content[i]; list.Kind == yaml.SequenceNode && !isFlow(list) {
			p.listIndent = spaces(p.column(p.body(list)) - p.column(p.entryStart(top, 0)))
			return
		}
	}
}

func spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

func (p *patcher) put(start, end int, text string) {
	p.splices = append(p.splices, splice{start, end, text})
}

// apply returns the edited text, or false if the splices collide.
func (p *patcher) apply(root *Node) ([]byte, bool) {
	if p.canEditInside(root) {
		p.editInside(root)
	} else {
		p.replaceRoot(root)
	}
	return applySplices(p.text, p.splices)
}

func applySplices(text []byte, splices []splice) ([]byte, bool) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out []byte
	done := 0
	for _, s := range splices {
		if s.start < done || s.end < s.start {
			return nil, false
		}
		out = append(append(out, text[done:s.start]...), s.text...)
		done = s.end
	}
	return append(out, text[done:]...), true
}

func (p *patcher) firstLine() int {
	if len(p.splices) == 0 {
		return 1
	}
	return lineAt(p.text, max(0, p.splices[0].start))
}

func (p *patcher) replaceRoot(root *Node) {
	text := p.block(root, "")
	if p.json || root.src != nil && isFlow(root.src) {
		text = p.flow(root, "", true)
	}
	if root.src != nil && !isImplicit(root.src) {
		p.put(p.start(root.src), p.end(root.src), text)
		return
	}
	end := len(p.text)
	if end > 0 && !isBreak(p.at(end-1)) {
		text = p.newline + text
	}
	p.put(end, end, text+p.newline)
}

// canEditInside reports whether n's own text can stay, with entries added, removed or changed in it.
func (p *patcher) canEditInside(n *Node) bool {
	if n.src == nil || n.replaced || n.src.Kind == yaml.AliasNode || len(n.src.Content) == 0 || len(n.children) == 0 {
		return false
	}
	if isFlow(n.src) && !p.bracketed(n.src) {
		return false
	}
	if n.kind != Map || len(mergeEntries(n.src)) == 0 {
		return true
	}
	// A key that a merge key supplies cannot be removed: it would show through.
	now := byKey(n.children)
	for _, i := range mergeEntries(n.src) {
		for _, field := range n.fields(n.src.Content[2*i : 2*i+2]) {
			if now[field.key] == nil {
				return false
			}
		}
	}
	return true
}

func mergeEntries(n *yaml.Node) (found []int) {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if isMerge(n.Content[i]) {
			found = append(found, i/2)
		}
	}
	return found
}

// follows reports whether n shares text that was edited in the very way that n was.
func (p *patcher) follows(n *Node) bool {
	origin := p.edited[resolve(n.src)]
	return origin != nil && Equal(origin, n)
}

func (p *patcher) noteAnchor(n *yaml.Node) {
	if p.anchor == nil && n != nil && n.Anchor != "" {
		p.anchor = n
	}
}

// plan says what becomes of a collection's written entries.
type plan struct {
	kept  []bool
	added map[int][]*Node // by the kept entry that they follow; -1 for those before the first
}

func (p *patcher) editInside(n *Node) {
	p.noteAnchor(n.src)
	todo := plan{kept: make([]bool, entries(n.src)), added: map[int][]*Node{}}
	last := -1
	for _, i := range mergeEntries(n.src) {
		todo.kept[i], last = true, i // an override must come after every merge key
	}
	for _, child := range n.children {
		switch {
		case child.src == nil, child.inherited && child.dirty && !p.follows(child):
			todo.added[last] = append(todo.added[last], child)
		case !child.inherited:
			todo.kept[child.index], last = true, max(last, child.index)
			p.editValue(n.src, child)
		}
	}
	p.keepOverridden(n, todo)
	p.editEntries(n, todo)
}

// keepOverridden leaves the earlier mentions of a repeated key as they are. The last may get a new scalar. Any
// other edit to it is refused: it would bring an earlier one to light, or build on a list that hides another.
func (p *patcher) keepOverridden(n *Node, todo plan) {
	var now map[string]*Node
	for i := 0; n.kind == Map && i < len(todo.kept); i++ {
		key := n.src.Content[2*i]
		if key.Tag != overriddenTag {
			continue
		}
		if todo.kept[i] = true; now == nil {
			now = byKey(n.children)
		}
		name := resolve(key).Value
		if field := now[name]; p.repeated == nil && (field == nil || field.src == nil || field.dirty && field.kind >= List) {
			again := 2*i + 2
			for resolve(n.src.Content[again]).Value != name {
				again += 2
			}
			p.repeated = errRepeated(key, n.src.Content[again])
		}
	}
}

func (p *patcher) editEntries(n *Node, todo plan) {
	width := len(n.src.Content) / len(todo.kept)
	for i, kept := range todo.kept {
		if !kept {
			p.noteAnchor(firstAnchor(n.src.Content[width*i+width-1]))
		}
	}
	if isFlow(n.src) {
		p.editFlowEntries(n, todo)
	} else {
		p.editBlockEntries(n, todo)
	}
}

func (p *patcher) editValue(parent *yaml.Node, n *Node) {
	if !n.dirty || n.src.Kind == yaml.AliasNode && p.follows(n) {
		return
	}
	p.edited[n.src] = n
	if p.canEditInside(n) {
		p.editInside(n)
		return
	}
	p.noteAnchor(firstAnchor(n.src))
	if isFlow(parent) {
		p.replaceInFlow(parent, n)
	} else {
		p.replaceInBlock(parent, n)
	}
}

func anchorOf(n *yaml.Node) string {
	if n.Anchor == "" {
		return ""
	}
	return "&" + n.Anchor + " "
}

func (p *patcher) replaceInFlow(parent *yaml.Node, n *Node) {
	indent, ownLine := p.indentBefore(p.entryStart(parent, n.index))
	text := anchorOf(n.src) + p.flow(n, indent, ownLine && p.json)
	end := p.entryEnd(parent, n.index)
	if isImplicit(n.src) && parent.Kind == yaml.MappingNode {
		p.put(p.end(parent.Content[2*n.index]), end, ": "+text)
		return
	}
	p.put(p.start(n.src), end, text)
}

func (p *patcher) replaceInBlock(parent *yaml.Node, n *Node) {
	indicator, end := p.indicatorEnd(parent, n.index), p.entryEnd(parent, n.index)
	indent := spaces(p.column(p.entryStart(parent, n.index)))
	anchor := anchorOf(n.src)
	wasBlock := len(n.src.Content) > 0 && !isFlow(n.src)
	inline := " " + anchor + p.scalar(n, false)
	if n.IsBlank() && anchor == "" {
		inline = ""
	}
	switch {
	case isInline(n) && wasBlock && p.startsLine(p.entryStart(n.src, 0)):
		// Entry by entry, so that the comments between them stay.
		p.put(indicator, max(indicator, p.headEnd(n.src)), inline)
		p.editBlockEntries(n, plan{kept: make([]bool, entries(n.src))})
	case isInline(n) && !wasBlock && !isImplicit(n.src):
		p.put(p.start(n.src), end, anchor+p.scalar(n, false))
	case isInline(n):
		p.put(indicator, end, inline)
	case parent.Kind == yaml.SequenceNode:
		p.put(indicator, end, " "+anchor+p.flowOrBlockItem(n, indent+"  "))
	default:
		// A comment after the old value stays on the key's line.
		p.put(indicator, end, strings.TrimRight(" "+anchor, " "))
		end = endOfLine(p.text, end)
		p.put(end, end, p.under(n, indent))
	}
}

// headEnd returns the offset after a block collection's anchor and tag, or 0 if it has neither.
func (p *patcher) headEnd(n *yaml.Node) int {
	if end := p.propertiesEnd(n); end > p.start(n) {
		return end
	}
	return 0
}

// flowOrBlockItem renders what follows a dash. An anchor there would attach to a block's first key.
func (p *patcher) flowOrBlockItem(n *Node, indent string) string {
	if n.src.Anchor != "" {
		return p.flow(n, "", false)
	}
	return p.block(n, indent)
}

func (p *patcher) startsLine(offset int) bool {
	_, ownLine := p.indentBefore(offset)
	return ownLine
}

func (p *patcher) hasComment(start, end int) bool {
	return start < end && bytes.IndexByte(p.text[start:end], '#') >= 0
}
