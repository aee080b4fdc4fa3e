package yamledit

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source finds the bytes that a parsed node came from. The YAML library records only the line
// and the character at which a node starts.
type source struct {
	text  []byte
	lines []int // how many characters precede each line
	marks []int // the offset of every markEvery'th character, so that one long line costs no more than many
}

const markEvery = 64

// Beside CR and LF, the library ends a line at these.
const rareBreaks = "\u0085\u2028\u2029"

func newSource(text []byte) source {
	s := source{text: text, lines: []int{0}}
	for offset, count := 0, 0; offset < len(text); count++ {
		if count%markEvery == 0 {
			s.marks = append(s.marks, offset)
		}
		r, size := utf8.DecodeRune(text[offset:])
		offset += size
		if r == '\n' || r == '\r' && s.at(offset) != '\n' || size > 1 && strings.ContainsRune(rareBreaks, r) {
			s.lines = append(s.lines, count+1)
		}
	}
	return s
}

// at returns the byte at offset, or 0 outside the text.
func (s source) at(offset int) byte {
	if offset < 0 || offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

// start returns the offset of n, its anchor and tag included.
func (s source) start(n *yaml.Node) int {
	if n.Line > len(s.lines) {
		return len(s.text)
	}
	count := s.lines[n.Line-1] + n.Column - 1
	if count/markEvery >= len(s.marks) {
		return len(s.text)
	}
	offset := s.marks[count/markEvery]
	for range count % markEvery {
		_, size := utf8.DecodeRune(s.text[offset:])
		offset += size
	}
	return offset
}

// propertiesEnd returns the offset after n's anchor and tag, or its start if it has neither.
func (s source) propertiesEnd(n *yaml.Node) int {
	end := s.start(n)
	anchor, tag := n.Anchor != "", n.Style&yaml.TaggedStyle != 0
	for anchor || tag {
		end = s.skipSpace(end)
		if anchor && s.at(end) == '&' {
			end, anchor = nameEnd(s.text, end+1), false
			continue
		}
		for end < len(s.text) && !isBlank(s.text[end]) && !isBreak(s.text[end]) {
			end++
		}
		anchor, tag = anchor && tag, false
	}
	return end
}

// body returns the offset at which the value itself starts.
func (s source) body(n *yaml.Node) int { return s.skipSpace(s.propertiesEnd(n)) }

// end returns the offset after the last character of n.
func (s source) end(n *yaml.Node) int {
	switch {
	case n.Kind == yaml.AliasNode:
		return nameEnd(s.text, s.start(n)+1)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n)
	case !s.bracketed(n):
		return s.entryEnd(n, entries(n)-1)
	}
	end := s.body(n) + 1
	if len(n.Content) > 0 {
		end = s.entryEnd(n, entries(n)-1)
	}
	for end = s.skipSpace(end); s.at(end) == ','; {
		end = s.skipSpace(end + 1)
	}
	return min(end+1, len(s.text))
}

func (s source) scalarEnd(n *yaml.Node) int {
	if isImplicit(n) {
		return s.propertiesEnd(n)
	}
	end := s.body(n)
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		return quotedEnd(s.text, end)
	}
	if isBlockScalar(n) {
		end = endOfLine(s.text, end)
	}
	// These styles have no escapes: the text holds the value's words, with other space between.
	for word := range strings.FieldsSeq(n.Value) {
		end += max(0, bytes.Index(s.text[end:], []byte(word))) + len(word)
		end = min(end, len(s.text))
	}
	// Under |+ the empty lines after the words are part of the value.
	words := strings.TrimRight(n.Value, " \t\n")
	empty := strings.Count(n.Value[len(words):], "\n")
	if words != "" && strings.HasSuffix(n.Value, "\n") {
		empty--
	}
	for ; empty > 0 && isBlockScalar(n); empty-- {
		end = endOfLine(s.text, nextLine(s.text, end))
	}
	return end
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// isImplicit reports whether n is a value that was left out, as after "key:".
func isImplicit(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// bracketed is false for a block collection, and for the bare pair in [key: value].
func (s source) bracketed(n *yaml.Node) bool {
	return isFlow(n) && (n.Kind == yaml.SequenceNode || s.at(s.body(n)) == '{' || len(n.Content) == 0)
}

// entries counts a list's items or a mapping's pairs.
func entries(n *yaml.Node) int {
	if n.Kind == yaml.MappingNode {
		return len(n.Content) / 2
	}
	return len(n.Content)
}

// entryStart returns the offset of the i'th entry: its key, its dash, or the item in brackets.
func (s source) entryStart(n *yaml.Node, i int) int {
	switch {
	case n.Kind == yaml.MappingNode:
		return s.start(n.Content[2*i])
	case isFlow(n):
		return s.start(n.Content[i])
	case i == 0:
		return s.body(n)
	}
	return s.skipSpace(s.end(n.Content[i-1]))
}

// indicatorEnd returns the offset after the colon or dash of the i'th entry.
func (s source) indicatorEnd(n *yaml.Node, i int) int {
	if n.Kind == yaml.SequenceNode {
		return min(s.entryStart(n, i)+1, len(s.text))
	}
	end := s.end(n.Content[2*i])
	if colon := s.skipSpace(end); s.at(colon) == ':' {
		return colon + 1
	}
	return end
}

func (s source) entryEnd(n *yaml.Node, i int) int {
	if n.Kind == yaml.SequenceNode {
		return s.end(n.Content[i])
	}
	value := n.Content[2*i+1]
	if isImplicit(value) && value.Anchor == "" && value.Style == 0 {
		return s.indicatorEnd(n, i)
	}
	return s.end(value)
}

// skipSpace returns the next offset that is not white space or part of a comment.
func (s source) skipSpace(offset int) int {
	for ; offset < len(s.text); offset++ {
		if c := s.text[offset]; c == '#' {
			offset = endOfLine(s.text, offset) - 1
		} else if !isBlank(c) && !isBreak(c) {
			break
		}
	}
	return min(offset, len(s.text))
}

// indentBefore returns the blanks before offset, and whether a line break precedes them.
func (s source) indentBefore(offset int) (indent string, ownLine bool) {
	start := offset
	for isBlank(s.at(start - 1)) {
		start--
	}
	return string(s.text[start:offset]), isBreak(s.at(start - 1))
}

// column counts the bytes between the start of the line and offset.
func (s source) column(offset int) int {
	return offset - 1 - bytes.LastIndexAny(s.text[:offset], "\r\n")
}

// breakBefore returns the offset of the line break that precedes the line of offset.
func (s source) breakBefore(offset int) int {
	offset -= s.column(offset) + 1
	if s.at(offset) == '\n' && s.at(offset-1) == '\r' {
		offset--
	}
	return offset
}

// quotedEnd returns the offset after the quoted scalar that starts at offset.
func quotedEnd(text []byte, offset int) int {
	for i := offset + 1; i < len(text); i++ {
		switch quote, c := text[offset], text[i]; {
		case quote == '"' && c == '\\', quote == '\'' && c == '\'' && i+1 < len(text) && text[i+1] == '\'':
			i++
		case c == quote:
			return i + 1
		}
	}
	return len(text)
}

// nameEnd returns the offset after the name of an anchor or alias.
func nameEnd(text []byte, offset int) int {
	for offset < len(text) && (isLetter(text[offset]) || isDigit(text[offset]) || text[offset] == '-' || text[offset] == '_') {
		offset++
	}
	return min(offset, len(text))
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
