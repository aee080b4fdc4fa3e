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
)

// ErrLimit is wrapped by the error for a document that passes MaxSize or MaxDepth.
var ErrLimit = errors.New("the document passes a limit")

func errTooLarge() error {
	return problem.WithHint(fmt.Errorf("%w: it is larger than %d MiB", ErrLimit, MaxSize>>20),
		"check that this is the right file, or split it and list the parts in KUBECONFIG")
}

func errTooDeep() error {
	return problem.WithHint(fmt.Errorf("%w: it is nested more than %d deep", ErrLimit, MaxDepth),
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

// extent is the size and height of a value with its aliases expanded.
type extent struct{ size, height int }

// checkTree enforces the limits, and refuses keys whose meaning depends on who reads them.
func checkTree(top *yaml.Node) error {
	_, err := measure(top, 0, map[*yaml.Node]extent{})
	return err
}

// measure visits each node once: an alias costs a look-up in anchors, never a second visit.
func measure(n *yaml.Node, depth int, anchors map[*yaml.Node]extent) (extent, error) {
	e := extent{size: len(n.Value) + 1}
	switch n.Kind {
	case yaml.AliasNode:
		var finished bool
		if e, finished = anchors[n.Alias]; !finished { // the alias is inside its own anchor
			return e, errExpandsTooFar()
		}
	case yaml.MappingNode, yaml.SequenceNode:
		e.height = 1
	}
	if depth+e.height > MaxDepth {
		return e, errTooDeep()
	}
	for _, child := range n.Content {
		c, err := measure(child, depth+1, anchors)
		if err != nil {
			return e, err
		}
		e.size += c.size
		e.height = max(e.height, c.height+1)
		if e.size > MaxSize {
			return e, errExpandsTooFar()
		}
	}
	if n.Anchor != "" {
		anchors[n] = e
	}
	if n.Kind == yaml.MappingNode {
		return e, checkKeys(n)
	}
	return e, nil
}

func checkKeys(mapping *yaml.Node) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		line := mapping.Content[i].Line
		key := resolve(mapping.Content[i])
		switch {
		case key.Kind != yaml.ScalarNode:
			return problem.New(fmt.Sprintf("line %d: a list or mapping is used as a key", line),
				"if this is a template, fill in its {{ placeholders }} first")
		case isMerge(key):
			for _, source := range mergeSources(mapping.Content[i+1]) {
				if resolve(source).Kind != yaml.MappingNode {
					return problem.New(fmt.Sprintf("line %d: the merge key << is given something other than a mapping", line),
						"point it at the anchor of a mapping")
				}
			}
		case lines[key.Value] != 0:
			return problem.New(fmt.Sprintf("line %d: repeats the key of line %d", line, lines[key.Value]),
				"remove one of the two; kubectl reads only the later one")
		default:
			lines[key.Value] = line
		}
	}
	return nil
}
