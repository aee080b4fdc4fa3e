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
	"errors"
	"fmt"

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

	// Faults is what kubectl refuses in the text, though its meaning is clear. Warnings is what kubectl takes, though
	// it is seldom meant.
	Faults, Warnings []error

	original    []byte
	text        []byte // original as UTF-8, with no byte-order mark
	isJSON      bool
	hasInfinity bool
	unread      error      // set if text follows the first document
	openEnd     *yaml.Node // a block scalar that ends the text in the middle of a line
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
	if d.unread != nil {
		return nil, d.unread
	}
	p := newPatcher(d)
	text, ok := p.apply(d.Root)
	if p.repeated != nil {
		return nil, p.repeated
	}
	if ok {
		if data, err := d.verify(text); data != nil || err != nil {
			return data, err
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

// verify encodes the edited text and parses it whole. It returns nil if that does not mean what the tree does.
func (d *Document) verify(text []byte) ([]byte, error) {
	data, err := encodeLike(d.original, text)
	if err != nil {
		return nil, err
	}
	again, err := Parse(data)
	if errors.Is(err, ErrLimit) {
		return nil, fmt.Errorf("with this change, %w", err)
	}
	if err == nil && again.unread == nil && len(again.Faults) <= len(d.Faults) && (again.isJSON || !d.isJSON) && Equal(again.Root, d.Root) {
		return data, nil
	}
	return nil, nil
}
