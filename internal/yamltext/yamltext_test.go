package yamltext_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v2"

	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// Version 2 of the library is the one that kubectl reads with.
func TestKubectlReadsPlainTextAsItself(t *testing.T) {
	parts := append(strings.Fields("- -- / : . _ + = @ # ~ 0 1 0x e y N no On true NULL inf nan a é"), " ")
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		text := ""
		for range 1 + random.IntN(4) {
			text += parts[random.IntN(len(parts))]
		}
		if !yamltext.IsPlain(text) {
			continue
		}
		plain++
		var read map[any][]any
		require.NoError(t, yaml.Unmarshal([]byte(text+":\n- "+text+"\n"), &read), text)
		require.Equal(t, map[any][]any{text: {text}}, read)
	}
	assert.Greater(t, plain, 2000)
}

func TestWhatAnotherToolMaySaveWithoutQuotes(t *testing.T) {
	for text, want := range map[string]bool{"012345678901": true, "1e3": true, "0o17": true, "Y": true, "111122223333": false, "ops": false} {
		assert.Equal(t, want, yamltext.MayLoseItsQuotes(text), text)
	}
}
