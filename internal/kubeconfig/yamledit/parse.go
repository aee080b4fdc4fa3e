package yamledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	kubectlyaml "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Parse reads data, which may be UTF-8 or UTF-16, with any line ends.
func Parse(data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge()
	}
	text, err := DecodeText(data)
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
	if err := d.checkFinite(); err != nil {
		return nil, err
	}
	return d, nil
}

// parseFirst returns the top node of the first document, or nil if there is none.
//
// kubectl parses with version 2 of the YAML library, which gives no positions. Version 3 has the same grammar, but lets
// a tab indent a comment, and looks further past the document's end. Where either may matter, version 2 decides.
func (d *Document) parseFirst() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(d.original))
	top, err := decodeNext(decoder)
	if err == nil && bytes.IndexByte(d.text, '\t') < 0 {
		d.noteUnread(decoder, top)
		return top, nil
	}
	refusal := kubectlyaml.Unmarshal(d.original, new(anyValue))
	switch {
	case err == nil:
		d.noteUnread(decoder, top)
	case refusal == nil:
		return d.parseAsFarAsKubectl(err)
	case d.isJSON: // Every tab in JSON is white space, but YAML refuses those outside the brackets.
		top, err = parseText(bytes.ReplaceAll(d.text, []byte("\t"), []byte(" ")))
	}
	if err != nil {
		return nil, syntaxError(refusal, d.text)
	}
	if refusal != nil {
		d.Faults = append(d.Faults, syntaxError(refusal, d.text))
	}
	return top, nil
}

// anyValue takes whatever was parsed, and keeps none of it.
type anyValue struct{}

func (*anyValue) UnmarshalYAML(func(any) error) error { return nil }

// parseAsFarAsKubectl is for text whose fault lies just after the first document, where kubectl has stopped reading.
func (d *Document) parseAsFarAsKubectl(fault error) (*yaml.Node, error) {
	rest := bytes.NewReader(d.text)
	_ = kubectlyaml.NewDecoder(byteByByte{rest}).Decode(new(anyValue))
	const lookAhead = 8
	read := len(d.text) - rest.Len()
	for end := read; end > max(0, read-lookAhead); end-- {
		if top, err := parseText(d.text[:end]); err == nil && top != nil {
			d.markUnread(top)
			return top, nil
		}
	}
	return nil, syntaxError(fault, d.text)
}

// byteByByte keeps a parser from reading ahead.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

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

// noteUnread looks for anything but empty documents after the first.
func (d *Document) noteUnread(decoder *yaml.Decoder, first *yaml.Node) {
	for first != nil {
		next, err := decodeNext(decoder)
		if err == nil && next == nil {
			return
		}
		if err != nil || kindOf(next) != Null {
			d.markUnread(first)
			return
		}
	}
}

func (d *Document) markUnread(first *yaml.Node) {
	s := newSource(d.text)
	d.unread = problem.New(
		fmt.Sprintf("line %d: a second YAML document starts here, which kubectl ignores", lineAt(d.text, s.skipSpace(s.end(first)))),
		"keep each document in a file of its own, or mend the indentation if it belongs to the first")
}

func lastLeaf(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n
}
