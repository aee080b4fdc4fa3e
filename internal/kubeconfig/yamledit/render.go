package yamledit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// style is how new text is written, so that it looks like the text around it.
type style struct {
	json       bool
	newline    string
	step       string // one level of indentation
	listIndent string // between a key and the dashes under it
	space      string // after a comma or colon inside brackets
}

func defaultStyle() style { return style{newline: "\n", step: "  ", space: " "} }

// YAML returns the value as block YAML, laid out as kubectl does it.
func (n *Node) YAML() string { return defaultStyle().block(n, "") + "\n" }

// JSON returns the value as JSON on one line.
func (n *Node) JSON() string { return style{json: true}.flow(n, "", false) }

func isInline(n *Node) bool { return len(n.peek()) == 0 }

// block renders n for a place that is already indented by indent, with no final line break.
func (s style) block(n *Node, indent string) string {
	if isInline(n) {
		return s.scalar(n, false)
	}
	return s.blockEntries(n.kind, n.peek(), indent)
}

func (s style) blockEntries(kind Kind, children []*Node, indent string) string {
	lines := make([]string, len(children))
	for i, child := range children {
		switch {
		case kind == List:
			lines[i] = "- " + s.block(child, indent+"  ")
		case isInline(child):
			lines[i] = s.quote(child.key, false) + ": " + s.scalar(child, false)
		default:
			lines[i] = s.quote(child.key, false) + ":" + s.under(child, indent)
		}
	}
	return strings.Join(lines, s.newline+indent)
}

// under renders a collection on the lines below its key, which is indented by indent.
func (s style) under(n *Node, indent string) string {
	if n.kind == List {
		indent += s.listIndent
	} else {
		indent += s.step
	}
	return s.newline + indent + s.block(n, indent)
}

// flow renders n in brackets: an entry a line if spread is set, else all on one.
func (s style) flow(n *Node, indent string, spread bool) string {
	if isInline(n) {
		return s.scalar(n, true)
	}
	brackets := s.scalar(n, true)
	inner := s.flowEntries(n.kind, n.peek(), indent+s.step, spread)
	if spread {
		inner = s.newline + indent + s.step + inner + s.newline + indent
	}
	return brackets[:1] + inner + brackets[1:]
}

func (s style) flowEntries(kind Kind, children []*Node, indent string, spread bool) string {
	parts := make([]string, len(children))
	for i, child := range children {
		parts[i] = s.flow(child, indent, spread && s.json)
		if kind == Map {
			parts[i] = s.quote(child.key, true) + ":" + s.space + parts[i]
		}
	}
	return strings.Join(parts, s.comma(indent, spread))
}

func (s style) comma(indent string, spread bool) string {
	if spread {
		return "," + s.newline + indent
	}
	return "," + s.space
}

// scalar renders a scalar, or the brackets of a collection.
func (s style) scalar(n *Node, inFlow bool) string {
	switch n.Kind() {
	case Null:
		return "null"
	case List:
		return "[]"
	case Map:
		return "{}"
	case String:
		return s.quote(n.text, inFlow)
	case Bool:
		if value, _ := parseBool(n.text); s.json {
			return strconv.FormatBool(value)
		}
	}
	return n.text
}

func (s style) quote(text string, inFlow bool) string {
	if !s.json && yamltext.IsPlain(text) && (!inFlow || !strings.Contains(text, ":")) {
		return text
	}
	// These escapes mean the same in JSON and in every version of YAML.
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r <= 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
