package yamledit

import (
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Tags that the check puts on nodes.
const (
	// overriddenTag marks a key that its mapping repeats further down. kubectl reads only the last.
	overriddenTag = "!overridden key"
	infiniteTag   = "!not finite"
)

// mostWarnings keeps a file of nothing but repeats from filling the screen.
const mostWarnings = 20

// checkNode refuses what is YAML, but has no form in the JSON that kubectl turns it into.
func (d *Document) checkNode(n *yaml.Node) error {
	if n.Kind == yaml.MappingNode {
		return d.checkKeys(n)
	}
	if n.Kind != yaml.ScalarNode || n.Style&yaml.TaggedStyle == 0 && n.Tag != "!!float" {
		return nil
	}
	if _, ok := parseBool(n.Value); ok && n.Tag == "!!bool" {
		return nil
	}
	var value any
	if n.Decode(&value) != nil {
		return problem.New(fmt.Sprintf("line %d: the value does not fit its tag, %s", n.Line, n.Tag), "correct the value, or remove the tag")
	}
	if number, ok := value.(float64); ok && (math.IsInf(number, 0) || math.IsNaN(number)) {
		n.Tag, d.hasInfinity = infiniteTag, true
	}
	return nil
}

// checkFinite refuses .inf and .nan, unless a repeated key hides them.
func (d *Document) checkFinite() (err error) {
	if d.hasInfinity {
		d.Root.Any(func(n *Node) bool {
			if resolve(n.src).Tag == infiniteTag {
				err = problem.WithHint(n.Errorf("reads as a number that is not finite"), "put quotes around it")
			}
			return err != nil
		})
	}
	return err
}

func (d *Document) checkKeys(mapping *yaml.Node) error {
	earlier := make(map[string]*yaml.Node, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		written := mapping.Content[i]
		key := resolve(written)
		switch {
		case key.Kind != yaml.ScalarNode:
			return problem.New(fmt.Sprintf("line %d: a list or mapping is used as a key", written.Line),
				"if this is a template, fill in its {{ placeholders }} first")
		case key.Tag == "!!null":
			return problem.New(fmt.Sprintf("line %d: a key is empty or null", written.Line), "give it a name, or remove it")
		case isMerge(written):
			for _, source := range mergeSources(mapping.Content[i+1]) {
				if resolve(source).Kind != yaml.MappingNode {
					return problem.New(fmt.Sprintf("line %d: the merge key << is given something other than a mapping", written.Line),
						"point it at the anchor of a mapping")
				}
			}
			continue
		}
		if first := earlier[key.Value]; first != nil {
			first.Tag = overriddenTag
			if len(d.Warnings) < mostWarnings {
				d.Warnings = append(d.Warnings, errRepeated(first, written))
			}
		}
		earlier[key.Value] = written
	}
	return nil
}

func errRepeated(first, again *yaml.Node) error {
	key := "the key"
	// Any other key might be a credential that was pasted in the wrong place.
	if name := resolve(again).Value; len(name) > 0 && strings.Contains(" clusters contexts users current-context apiVersion kind ", " "+name+" ") {
		key += " " + name
	}
	return problem.New(fmt.Sprintf("line %d: repeats %s of line %d, and kubectl reads only the later one", again.Line, key, first.Line),
		"join the two, or remove one")
}
