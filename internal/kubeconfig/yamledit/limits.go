package yamledit

import (
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	// MaxSize bounds a document's bytes, and also its size once every alias is expanded.
	MaxSize = 16 << 20
	// MaxDepth bounds how deep lists and mappings nest.
	MaxDepth = 100
	// MaxValues bounds how many scalars, lists and mappings a document has, keys apart, once every alias is expanded.
	// MaxSize of the entries that the AWS CLI writes is a tenth of it.
	MaxValues = 2_000_000
)

// ErrLimit is wrapped by the error for a document that passes MaxSize, MaxDepth or MaxValues.
var ErrLimit = errors.New("the document passes a limit")

func errTooLarge() error {
	return problem.WithHint(fmt.Errorf("%w: it is larger than %d MiB", ErrLimit, MaxSize>>20),
		"check that this is the right file, or split it and list the parts in KUBECONFIG")
}

func errTooDeep() error {
	return problem.WithHint(fmt.Errorf("%w: it is nested more than %d deep", ErrLimit, MaxDepth),
		"check that this is the right file")
}

func errTooManyValues() error {
	return problem.WithHint(fmt.Errorf("%w: it has more than %d million values", ErrLimit, MaxValues/1_000_000),
		"check that this is the right file")
}

func errExpandsTooFar() error {
	return problem.WithHint(fmt.Errorf("%w: its YAML aliases expand to more than %d MiB", ErrLimit, MaxSize>>20),
		"check that this is the right file, and look for aliases that repeat one another")
}

// ReadAll reads r to its end, but gives up as soon as it has passed MaxSize.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if len(data) > MaxSize {
		return nil, errTooLarge()
	}
	return data, err
}

// extent is the size, height and number of values of a value with its aliases expanded.
type extent struct{ size, height, values int }

// checkTree enforces the limits, and checks each node.
func (d *Document) checkTree(top *yaml.Node) error {
	e, err := d.measure(top, 0, map[*yaml.Node]extent{})
	if err == nil && e.values > MaxValues {
		return errTooManyValues()
	}
	return err
}

// measure visits each node once: an alias costs a look-up in anchors, never a second visit.
func (d *Document) measure(n *yaml.Node, depth int, anchors map[*yaml.Node]extent) (extent, error) {
	e := extent{size: len(n.Value) + 1, values: 1}
	switch n.Kind {
	case yaml.AliasNode:
		var finished bool
		if e, finished = anchors[n.Alias]; !finished { // the alias is inside its own anchor
			return e, fmt.Errorf("line %d: %w", n.Line, errExpandsTooFar())
		}
	case yaml.MappingNode:
		e.height, e.values = 1, 1-entries(n)
	case yaml.SequenceNode:
		e.height = 1
	}
	if depth+e.height > MaxDepth {
		return e, errTooDeep()
	}
	for _, child := range n.Content {
		c, err := d.measure(child, depth+1, anchors)
		if err != nil {
			return e, err
		}
		e = extent{e.size + c.size, max(e.height, c.height+1), e.values + c.values}
		if e.size > MaxSize {
			return e, errExpandsTooFar()
		}
	}
	if n.Anchor != "" {
		anchors[n] = e
	}
	return e, d.checkNode(n)
}
