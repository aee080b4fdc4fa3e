// Package yamledit reads a YAML or JSON document, and changes it without touching the text
// around the change.
//
// Parse gives a tree of Nodes that shows the document as kubectl reads it, with aliases and merge
// keys resolved. Callers change that tree, and Bytes turns the difference into splices of the
// original text. Bytes then parses its own result and compares it with the tree, so an edit that
// the splicing gets wrong is refused and never saved.
//
// JSON is read as the flow style of YAML, which is also what kubectl does. No error from this
// package quotes a value, since any value may be a credential.
package yamledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ErrShared is wrapped by the error for an edit that would reach other parts of the document
// through a YAML anchor.
var ErrShared = errors.New("other parts of the file share this text through a YAML anchor")

// Document is one parsed YAML or JSON document.
type Document struct {
	// Root is the top value. It is of kind Null in an empty document.
	Root *Node

	original []byte
	encoding encoding
	text     []byte // original as UTF-8, with no byte-order mark
	isJSON   bool
}

// Parse reads data, which may be UTF-8 or UTF-16, with any line ends.
func Parse(data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge()
	}
	text, enc, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	if err := checkLimitsEarly(text); err != nil {
		return nil, err
	}
	doc := &Document{original: data, encoding: enc, text: text, isJSON: json.Valid(text)}
	if doc.isJSON && bytes.IndexByte(text, '\t') >= 0 {
		// Every tab in JSON is white space, but YAML refuses those outside the brackets.
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	top, err := parseOne(text)
	if err != nil {
		return nil, err
	}
	if top == nil {
		doc.Root = &Node{}
		return doc, nil
	}
	if err := checkTree(top); err != nil {
		return nil, err
	}
	doc.Root = wrap(top, nil)
	return doc, nil
}

// parseOne returns the top node of the only document in text, or nil if there is none.
func parseOne(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var top *yaml.Node
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case top == nil:
			top = next.Content[0]
		case kindOf(next.Content[0]) != Null:
			return nil, problem.New(
				fmt.Sprintf("line %d: a second YAML document starts here, which kubectl would ignore", next.Line),
				"keep each document in a file of its own")
		}
	}
}

// IsJSON reports whether the document is strict JSON. Edits keep it so.
func (d *Document) IsJSON() bool { return d.isJSON }

// Changed reports whether the tree has been edited since Parse.
func (d *Document) Changed() bool { return d.Root.dirty }

// EndsWithNewline reports whether the text's last line is complete.
func (d *Document) EndsWithNewline() bool {
	return len(d.text) == 0 || isBreak(d.text[len(d.text)-1])
}

// Comments returns what follows a # on each line, so also some text that only looks like a comment.
func (d *Document) Comments() []string {
	var comments []string
	for line := range bytes.Lines(d.text) {
		if at := bytes.IndexByte(line, '#'); at == 0 || at > 0 && isBlank(line[at-1]) {
			comments = append(comments, string(line[at+1:]))
		}
	}
	return comments
}

// Bytes returns the document with its edits, in the encoding and line ends that it came in.
func (d *Document) Bytes() ([]byte, error) {
	if !d.Changed() {
		return d.original, nil
	}
	p := newPatcher(d)
	if text, ok := p.apply(d.Root); ok {
		data := d.encoding.encode(text)
		if ok, err := d.verify(p, data); err != nil {
			return nil, err
		} else if ok {
			return data, nil
		}
	}
	if p.anchor != nil {
		return nil, problem.WithHint(fmt.Errorf("line %d: %w", p.anchor.Line, ErrShared),
			"write the value out in place of each alias of that anchor, then try again")
	}
	return nil, problem.New(
		fmt.Sprintf("line %d: the YAML here is laid out in a way that cannot be edited safely", p.firstLine()),
		"rewrite it as plain `key: value` lines, ending with a line break, then try again")
}
