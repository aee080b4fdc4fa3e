package yamledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sort"

	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// kubectl parses with version 2 of the YAML library, which gives no positions. Version 3 has the same grammar, but for
// two things that this file makes up for: it looks ahead into a second document, and it lets a tab indent a comment.

// Parse reads data, which may be UTF-8 or UTF-16, with any line ends.
func Parse(data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge()
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	if err := checkLimitsEarly(text); err != nil {
		return nil, err
	}
	d := &Document{Root: &Node{}, original: data, text: text, isJSON: json.Valid(text)}
	top, err := d.parseFirst()
	if err != nil {
		return nil, err
	}
	if top == nil {
		return d, nil
	}
	if err := d.checkTree(top); err != nil {
		return nil, err
	}
	d.checkCommentTabs(top)
	if at := bytes.Index(text, []byte("\ufeff")); at >= 0 {
		d.Warnings = append(d.Warnings, problem.New(
			fmt.Sprintf("line %d: holds a stray byte-order mark, which kubectl takes as part of the text", lineAt(text, at)), "remove it"))
	}
	if d.unread != nil {
		d.Warnings = append(d.Warnings, d.unread)
	}
	if leaf := lastLeaf(top); isBlockScalar(leaf) && !d.EndsWithNewline() {
		// The header is | or >, then perhaps a digit. After a minus, a line break at the end would not count.
		if header := text[newSource(text).body(leaf):]; !bytes.HasPrefix(bytes.TrimLeft(header, "|>123456789"), []byte("-")) {
			d.openEnd = leaf
		}
	}
	d.Root = wrap(top, nil)
	d.Root.document = d
	return d, nil
}

// parseFirst returns the top node of the first document, or nil if there is none.
func (d *Document) parseFirst() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(d.original))
	top, err := decodeNext(decoder)
	if err == nil {
		d.noteUnread(decoder, top)
		return top, nil
	}
	if d.isJSON {
		// Every tab in JSON is white space, but YAML refuses those outside the brackets.
		if top, again := parseText(bytes.ReplaceAll(d.text, []byte("\t"), []byte(" "))); again == nil {
			d.Faults = append(d.Faults, syntaxError(err, d.text))
			return top, nil
		}
	}
	for _, end := range documentMarkers(d.text) {
		if top, again := parseText(d.text[:end]); again == nil && top != nil && !bytes.ContainsRune(d.text[:end], '\ufffd') {
			d.unread = errUnread(lineAt(d.text, end))
			return top, nil
		}
	}
	return nil, syntaxError(err, d.text)
}

func decodeNext(decoder *yaml.Decoder) (*yaml.Node, error) {
	var document yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return document.Content[0], nil
}

func parseText(text []byte) (*yaml.Node, error) {
	return decodeNext(yaml.NewDecoder(bytes.NewReader(text)))
}

// documentMarkers returns the offsets of the first two lines that start or end a document.
func documentMarkers(text []byte) (offsets []int) {
	for at := 0; at < len(text) && len(offsets) < 2; at = nextLine(text, at) {
		if isDocumentMarker(text[at:]) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

func isDocumentMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || isBlank(line[3]) || isBreak(line[3]))
}

// noteUnread looks for anything but empty documents after the first.
func (d *Document) noteUnread(decoder *yaml.Decoder, first *yaml.Node) {
	for first != nil {
		next, err := decodeNext(decoder)
		if err == nil && next == nil {
			return
		}
		if err != nil || kindOf(next) != Null {
			s := newSource(d.text)
			d.unread = errUnread(lineAt(d.text, s.skipSpace(s.end(first))))
			return
		}
	}
}

func errUnread(line int) error {
	return problem.New(fmt.Sprintf("line %d: a second YAML document starts here, which kubectl ignores", line),
		"keep each document in a file of its own, or mend the indentation if it belongs to the first")
}

// checkCommentTabs looks for a tab that indents the line after a comment, outside any value.
func (d *Document) checkCommentTabs(top *yaml.Node) {
	if bytes.IndexByte(d.text, '\t') < 0 || d.isJSON {
		return
	}
	s, afterComment := newSource(d.text), false
	end := len(d.text)
	if d.unread != nil {
		end = s.skipSpace(s.end(top))
	}
	var valueEnd int
	for at := 0; at < end; at = nextLine(d.text, at) {
		line := d.text[at:endOfLine(d.text, at)]
		if afterComment && at >= valueEnd && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")) {
			if valueEnd = s.endOfValueAt(top, at); at >= valueEnd {
				d.Faults = append(d.Faults, problem.New(
					fmt.Sprintf("line %d: is indented with a tab, which YAML does not allow even before a comment", lineAt(d.text, at)), "use spaces"))
				return
			}
		}
		if rest := bytes.TrimLeft(line, " \t"); len(rest) > 0 {
			afterComment = bytes.HasPrefix(bytes.TrimLeft(rest, "- "), []byte("#"))
		}
	}
}

// endOfValueAt returns the end of the last scalar or bracketed value that starts before offset.
func (s source) endOfValueAt(n *yaml.Node, offset int) int {
	for s.start(n) < offset {
		if len(n.Content) == 0 || isFlow(n) {
			return s.end(n)
		}
		n = n.Content[max(0, sort.Search(len(n.Content), func(i int) bool { return s.start(n.Content[i]) >= offset })-1)]
	}
	return 0
}

func lastLeaf(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n
}
