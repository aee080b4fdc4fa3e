package demo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// snippets returns the code blocks of some languages in a Markdown file.
func snippets(t *testing.T, path, languages string) []string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```(?:"+languages+")\n(.*?)^```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// givens is what a snippet may take for granted. A cluster has the shape of an aws.eks.Cluster.
const givens = `
import type * as p from "@pulumi/pulumi";
declare global {
    const cluster: p.CustomResource & { name: p.Output<string>; endpoint: p.Output<string>; certificateAuthority: p.Output<{ data: string }> };
}
`

func TestTheTypeScriptInTheDocsCompiles(t *testing.T) {
	t.Parallel()
	rig.Make(t, "typescript")
	dir := t.TempDir()
	require.NoError(t, os.Symlink(rig.Root("node_modules"), filepath.Join(dir, "node_modules")))
	sources := map[string]string{"givens.ts": givens}
	for _, page := range []string{"README.md", "docs/_index.md", "docs/moving-over.md", "docs/authenticators.md", "docs/kubeconfig.md", "docs/reference.md"} {
		for i, code := range snippets(t, rig.Root(page), "ts|typescript") {
			for _, module := range []string{"@pulumi/pulumi", "@pulumi/kubernetes", "@pulumieksauth/eksauth"} {
				if !strings.Contains(code, module) {
					code += fmt.Sprintf("import * as %s from %q;\n", filepath.Base(module), module)
				}
			}
			sources[fmt.Sprintf("%s-%d.ts", filepath.Base(page), i+1)] = code
		}
	}
	require.Contains(t, sources, "README.md-1.ts")
	args := []string{rig.Root("node_modules", "typescript", "bin", "tsc"), "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"}
	for name, code := range sources {
		args = append(args, filepath.Join(dir, name))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(code), 0o600))
	}
	output := rig.NewWorld(t, rig.StartAWS(t)).Try(rig.Tool(t, "node"), args...)
	assert.Zero(t, output.ExitCode, "%s", output)
}

func TestTheCommandsInTheReadmeRun(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	rig.StartCluster(t, aws, "orchid")
	world := rig.NewWorld(t, aws, "eksauth", "kubectl")
	ran := 0
	for _, block := range snippets(t, rig.Root("README.md"), "sh") {
		for line := range strings.Lines(block) {
			line, _, _ = strings.Cut(line, "#")
			switch words := strings.Fields(line); {
			case len(words) == 0:
			case words[0] == "make":
				makefiles := rig.Capture(t, world.Command("/usr/bin/env", "PATH="+os.Getenv("PATH"), "make", "--dry-run", "--directory", rig.Root(), words[1]))
				assert.Zero(t, makefiles.ExitCode, "%s", makefiles)
			default:
				world.Run(words[0], words[1:]...)
				ran++
			}
		}
	}
	assert.GreaterOrEqual(t, ran, 3)
}
