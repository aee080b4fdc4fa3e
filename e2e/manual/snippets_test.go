package manual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// givens is what a snippet may take for granted. A component has the shape of pulumi-eks's Cluster.
const givens = `
import type * as a from "@pulumi/aws";
import type * as k from "@pulumi/kubernetes";
import type * as p from "@pulumi/pulumi";
import type * as e from "@pulumieksauth/eksauth";
type Component = p.ComponentResource & {
    eksCluster: p.Output<a.eks.Cluster>; kubeconfig: p.Output<any>; kubeconfigJson: p.Output<string>; provider: k.Provider;
};
declare global {
    const cluster: a.eks.Cluster;
    const component: Component;
    const eks: { Cluster: new (name: string, args: { name: string }, opts?: p.ComponentResourceOptions) => Component };
    const kc: e.Kubeconfig;
    const platform: p.StackReference;
}
`

// followsTheAWSProvider gives the real AWS provider's settings, either of which may be undefined, to each function that
// takes them. A guide does so for the resource.
const followsTheAWSProvider = `
eksauth.getKubeconfigOutput({ clusterName: "orchid", profile: aws.config.profile, assumeRoles: aws.config.assumeRoles });
eksauth.getTokenOutput({ clusterName: "orchid", profile: aws.config.profile, assumeRoles: aws.config.assumeRoles });
eksauth.getClusterInfoOutput({ clusterName: "orchid", profile: aws.config.profile, assumeRoles: aws.config.assumeRoles });
eksauth.getClusterInfo({ clusterName: "orchid", profile: aws.config.profile, assumeRoles: aws.config.assumeRoles });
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
	for _, module := range []string{"@pulumi/pulumi", "@pulumi/aws", "@pulumi/kubernetes", "@pulumieksauth/eksauth"} {
		if !strings.Contains(code, module) {
			code = fmt.Sprintf("import * as %s from %q; %s", filepath.Base(module), module, code)
		}
	}
	return code
}

func TestEveryTypeScriptSnippetCompiles(t *testing.T) {
	t.Parallel()
	pages := registryPages(t)
	for _, path := range allPages(t) {
		pages[path] = rig.ReadPage(t, path)
	}

	p := newProject(t)
	p.WriteFile("givens.ts", givens)
	p.WriteFile("follows.ts", withImports(followsTheAWSProvider))
	p.WriteFile("docs/guides/index.ts", "export {};") // The program that unit-tests.md tests.
	for path, page := range pages {
		program := startingProgram(t)
		for i, block := range page.Blocks("ts", "typescript", "diff") {
			switch {
			case block.Language != "diff":
				program = block.Code
			case strings.Contains(page.Text, "```yaml"): // The page edits a YAML program.
				continue
			default:
				program = patched(t, program, block.Code)
			}
			p.WriteFile(fmt.Sprintf("%s-%d.ts", path, i+1), withImports(program))
		}
	}
	for _, path := range []string{"README.md", "Kubeconfig", "docs/guides/tunnel.md"} {
		require.FileExists(t, filepath.Join(p.Home, path+"-1.ts"))
	}
	p.compile("--noEmit")
}

func TestTheRecipeForUnitTests(t *testing.T) {
	t.Parallel()
	recipe := rig.ReadPage(t, "docs/guides/unit-tests.md").Blocks("ts")[0].Code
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
