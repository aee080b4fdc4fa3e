package sdk_test

import (
	"encoding/json"
	"os"
	"regexp"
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

// What people copy must give the Kubernetes provider both values, and protect it. The examples' tests show that these
// forms do.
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
	for _, path := range []string{
		"README.md", "docs/_index.md", "docs/guides/getting-started.md", "docs/explanations/kubeconfig.md", "docs/reference/pulumi.md", "docs/reference/repair.md",
		"examples/typescript/index.ts", "examples/helm-ts/index.ts",
		"examples/go/deploy/deploy.go", "examples/yaml/Pulumi.yaml", "examples/two-stacks-app/Pulumi.yaml",
	} {
		texts[path] = read(t, path)
	}
	for path, text := range texts {
		providers := 0
		for start, rest := range forms {
			for _, match := range regexp.MustCompile(start).FindAllStringIndex(text, -1) {
				providers++
				assert.Regexp(t, "^"+rest, text[match[1]:min(len(text), match[1]+300)], path)
			}
		}
		assert.Positive(t, providers, path)
	}
}
