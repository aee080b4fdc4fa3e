package manual_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// givens is what a snippet may take for granted. A cluster has the shape of an aws.eks.Cluster, and a component that of
// pulumi-eks's Cluster; those two packages take too long to compile.
const givens = `
import type * as p from "@pulumi/pulumi";
import type * as e from "@pulumieksauth/eksauth";
type Cluster = p.CustomResource & { name: p.Output<string>; endpoint: p.Output<string>; certificateAuthority: p.Output<{ data: string }> };
declare global {
    const cluster: Cluster;
    const component: p.ComponentResource & { eksCluster: p.Output<Cluster>; kubeconfig: p.Output<any>; kubeconfigJson: p.Output<string> };
    const kc: e.Kubeconfig;
    const platform: p.StackReference;
}
`

// project is a folder of TypeScript files that can import the SDKs.
type project struct{ *rig.World }

func newProject(t *testing.T) project {
	rig.Make(t, "typescript")
	p := project{rig.NewWorld(t, rig.StartAWS(t), "node")}
	require.NoError(t, os.Symlink(rig.Root("node_modules"), filepath.Join(p.Home, "node_modules")))
	p.WriteFile("tsconfig.json", `{"compilerOptions": {"strict": true, "skipLibCheck": true, "module": "nodenext", "types": ["node"]}}`)
	return p
}

func (p project) compile(flags ...string) {
	p.Run("node", append([]string{rig.Root("node_modules", "typescript", "bin", "tsc")}, flags...)...)
}

// withImports adds the imports that a snippet may leave out.
func withImports(code string) string {
	for _, module := range []string{"@pulumi/pulumi", "@pulumi/kubernetes", "@pulumieksauth/eksauth"} {
		if !strings.Contains(code, module) {
			code = fmt.Sprintf("import * as %s from %q; %s", filepath.Base(module), module, code)
		}
	}
	return code
}

// texts returns every string in a JSON value.
func texts(value any) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case map[string]any:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	}
	return found
}

func TestEveryTypeScriptSnippetCompiles(t *testing.T) {
	t.Parallel()
	var schema any
	require.NoError(t, json.Unmarshal([]byte(read(t, "schema.json")), &schema))
	pages := map[string]string{"README.md": read(t, "README.md"), "schema.json": strings.Join(texts(schema), "\n")}
	require.NoError(t, fs.WalkDir(os.DirFS(rig.Root()), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages[path] = read(t, path)
		}
		return err
	}))

	p := newProject(t)
	p.WriteFile("givens.ts", givens)
	p.WriteFile("docs/index.ts", "export {};") // The program that docs/guides/unit-tests.md tests.
	for page, text := range pages {
		for i, snippet := range blocksIn(text, "ts|typescript") {
			p.WriteFile(fmt.Sprintf("%s-%d.ts", page, i+1), withImports(snippet.code))
		}
	}
	for _, page := range []string{"README.md", "schema.json", "docs/guides/moving-over.md"} {
		require.FileExists(t, filepath.Join(p.Home, page+"-1.ts"))
	}
	p.compile("--noEmit")
}

func TestTheRecipeForUnitTests(t *testing.T) {
	t.Parallel()
	recipe := blocks(t, "docs/guides/unit-tests.md", "ts")[0].code
	p := newProject(t)
	p.Setenv(`PULUMI_CONFIG={"project:clusterName": "orchid"}`)
	p.WriteFile("index.ts", read(t, "examples/typescript/index.ts"))
	p.WriteFile("index.test.ts", recipe)
	p.WriteFile("pass-through.ts", strings.Replace(recipe, "...inputs, ...outputs", "...inputs", 1))
	p.compile()
	assert.Contains(t, p.Run("node", "--test", "--test-reporter=tap", "index.test.js"), "# pass 1")

	control := p.Try("node", "--test", "--test-reporter=tap", "pass-through.js")
	assert.Contains(t, control.Stdout, "# fail 1")
	assert.Contains(t, control.Stdout, "undefined")
}

// The Pulumi Registry copies these two pages, and no other.
func TestTheRegistrysPagesHaveNoRelativeLinks(t *testing.T) {
	for _, page := range []string{"docs/_index.md", "docs/installation-configuration.md"} {
		assert.NotContains(t, strings.NewReplacer("](https://", "", "](#", "").Replace(read(t, page)), "](", page)
	}
}
