package yamledit

import "slices"

func (p *patcher) editBlockEntries(n *Node, todo plan) {
	src, text := n.src, p.text
	head := p.entryStart(src, 0)
	indent := spaces(p.column(head))
	first := slices.Index(todo.kept, true)
	render := func(after int) string { return p.blockEntries(n.kind, todo.added[after], indent) }

	from := 0
	switch {
	case first < 0 && len(todo.added) > 0:
		p.put(head, p.entryEnd(src, 0), render(-1))
		from = 1
	case first > 0 && !p.startsLine(head):
		// The first entry shares its line with a dash, so the next one moves up into its place.
		p.put(head, p.entryStart(src, first), "")
		from = first
	}
	if first >= 0 && len(todo.added[-1]) > 0 {
		at := p.entryStart(src, first)
		p.put(at, at, render(-1)+p.newline+indent)
	}
	for i := from; i < len(todo.kept); i++ {
		if !todo.kept[i] {
			p.put(p.breakBefore(p.entryStart(src, i)), endOfLine(text, p.entryEnd(src, i)), "")
		} else if len(todo.added[i]) > 0 {
			at := p.pastInnerComments(endOfLine(text, p.entryEnd(src, i)), len(indent))
			p.put(at, at, p.newline+indent+render(i))
		}
	}
}

// pastInnerComments moves from the end of an entry past the comment lines that are indented
// under it, such as a setting that was commented out.
func (p *patcher) pastInnerComments(end, indent int) int {
	for {
		next := end
		for isBreak(p.at(next)) || isBlank(p.at(next)) {
			next++
		}
		if p.at(next) != '#' || p.column(next) <= indent {
			return end
		}
		end = endOfLine(p.text, next)
	}
}

func (p *patcher) editFlowEntries(n *Node, todo plan) {
	src := n.src
	count := len(todo.kept)
	indent, spread := p.indentBefore(p.entryStart(src, count-1))
	first := slices.Index(todo.kept, true)
	comma := p.comma(indent, spread)
	render := func(after int) string { return p.flowEntries(n.kind, todo.added[after], indent, spread) }

	if first < 0 {
		p.put(p.entryStart(src, 0), p.entryEnd(src, count-1), render(-1))
		return
	}
	if len(todo.added[-1]) > 0 {
		at := p.entryStart(src, first)
		p.put(at, at, render(-1)+comma)
	}
	if first > 0 {
		p.put(p.entryStart(src, 0), p.entryStart(src, first), "")
	}
	for i := first; i < count; i++ {
		if !todo.kept[i] {
			p.removeFlowEntry(n, i)
		} else if len(todo.added[i]) > 0 {
			at := p.entryEnd(src, i)
			p.put(at, at, comma+render(i))
		}
	}
}

// removeFlowEntry takes out an entry and the comma before it, but no comment between the two.
func (p *patcher) removeFlowEntry(n *Node, i int) {
	previous, start := p.entryEnd(n.src, i-1), p.entryStart(n.src, i)
	if comma := p.skipSpace(previous); p.hasComment(previous, start) && p.at(comma) == ',' {
		p.put(comma, comma+1, "")
		previous = start
	}
	p.put(previous, p.entryEnd(n.src, i), "")
}
