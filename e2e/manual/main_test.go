// Package manual_test runs the code that the README and the docs show.
package manual_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

type block struct{ language, code string }

// blocks returns a page's code blocks in some languages, which are given as a pattern.
func blocks(t *testing.T, page, languages string) []block {
	return blocksIn(read(t, page), languages)
}

func blocksIn(markdown, languages string) (found []block) {
	for _, match := range regexp.MustCompile("(?ms)^ *```("+languages+")\n(.*?)^ *```").FindAllStringSubmatch(markdown, -1) {
		found = append(found, block{match[1], match[2]})
	}
	return found
}

func read(t *testing.T, page string) string {
	text, err := os.ReadFile(rig.Root(page))
	require.NoError(t, err)
	return string(text)
}
