package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// JSON returns the kubeconfig as one line of JSON.
func (c Config) JSON() (string, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c); err != nil {
		return "", err
	}
	// client-go reads JSON with its YAML parser, which refuses or folds some characters that JSON allows.
	var escaped strings.Builder
	for _, r := range strings.TrimSpace(plain.String()) {
		if unicode.IsControl(r) || r == '\ufeff' || r == '\ufffe' || r == '\uffff' {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String(), nil
}

// YAML returns the kubeconfig in block style.
func (c Config) YAML() (string, error) {
	text, err := c.JSON()
	if err != nil {
		return "", err
	}
	// Starting from JSON has every string double-quoted, the one style that can hold any text.
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	relaxStyle(&document)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}
	return out.String(), nil
}

func relaxStyle(node *yaml.Node) {
	isPath := strings.HasPrefix(strings.TrimLeft(node.Value, "-"), "/") // Users' state has these in quotes.
	if node.Kind != yaml.ScalarNode || yamltext.IsPlain(node.Value) && !isPath {
		node.Style = 0
	}
	for _, child := range node.Content {
		relaxStyle(child)
	}
}
