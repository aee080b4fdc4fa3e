package sdk_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	schema "github.com/pulumieksauth/pulumi-eksauth"
	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(rig.Root(path))
	require.NoError(t, err)
	return string(text)
}

// The Kubeconfig resource, as each language declares it.
var declaresKubeconfig = regexp.MustCompile(`eksauth\.(New)?Kubeconfig\(|type: eksauth:Kubeconfig\n`)

// diffBlock matches a step of a guide, which may pass through an unsafe form on purpose.
var diffBlock = regexp.MustCompile("(?s)```diff\n.*?```")

// What people copy must give the Kubernetes provider both values, protect it, and set clusterIdentifierInUse. The
// examples' tests show that these forms do.
func TestEveryKubernetesProviderHasTheSafeForm(t *testing.T) {
	t.Parallel()
	forms := map[string]string{
		`kubernetes\.Provider\(`:        `"prod", (kc|\{ \.\.\.kc, [^}]*\}|\{ kubeconfig: repaired\.kubeconfig \}), \{ protect: true \}\)`,
		`kubernetes\.NewProvider\(`:     `[^}]*kc\.Kubeconfig,\s+ClusterIdentifier: kc\.ClusterIdentifier,\s+\}, pulumi\.Protect\(true\)\)`,
		`pulumi:providers:kubernetes\n`: `\s+properties:\s+kubeconfig: .*\s+clusterIdentifier: .*\s+options:\s+(#.*\s+)?protect: true`,
	}
	var parsed struct {
		Resources map[string]struct{ Description string }
	}
	require.NoError(t, json.Unmarshal(schema.Schema, &parsed))
	texts := map[string]string{"schema.json": parsed.Resources["eksauth:index:Kubeconfig"].Description}
	// Each of these must show a provider. Any other page may.
	mustShowOne := []string{
		"README.md", "docs/_index.md", "docs/guides/getting-started.md", "docs/explanations/concepts.md", "docs/reference/pulumi.md",
		"examples/typescript/index.ts", "examples/helm-ts/index.ts", "examples/repair-ts/index.ts",
		"examples/go/deploy/deploy.go", "examples/yaml/Pulumi.yaml", "examples/two-stacks-platform/Pulumi.yaml",
		"examples/two-stacks-app/index.ts",
	}
	pages, err := fs.Glob(os.DirFS(rig.Root()), "docs/*/*.md")
	require.NoError(t, err)
	for _, path := range slices.Concat(mustShowOne, pages) {
		texts[path] = diffBlock.ReplaceAllString(read(t, path), "")
	}
	// These start from the unsafe form.
	delete(texts, "docs/guides/moving-over.md")
	delete(texts, "docs/guides/rotate-ca.md")
	for path, text := range texts {
		providers := 0
		for start, rest := range forms {
			for _, match := range regexp.MustCompile(start).FindAllStringIndex(text, -1) {
				providers++
				assert.Regexp(t, "^"+rest, text[match[1]:min(len(text), match[1]+300)], path)
				program := text[strings.LastIndex(text[:match[0]], "```")+1 : match[0]]
				if declaresKubeconfig.MatchString(program) {
					assert.Regexp(t, `(?i)clusterIdentifierInUse: +(true|pulumi\.Bool\(true\))`, program, path)
				}
			}
		}
		if path == "schema.json" || slices.Contains(mustShowOne, path) {
			assert.Positive(t, providers, path)
		}
	}
}
