// Package sdk_test holds the generated SDKs to the programs that were written against earlier ones.
//
// Each folder of testdata has the examples of a release. Never edit one.
package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(rig.Root("e2e", "sdk", "testdata", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestReleasedTypeScriptAndTheConstantsCompile(t *testing.T) {
	t.Parallel()
	rig.Make(t, "sdk-nodejs")
	args := []string{rig.Root("node_modules", "typescript", "bin", "tsc"), "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"}
	run(t, rig.Tool(t, "node"), append(append(args, glob(t, "*.ts")...), glob(t, "*/*/*.ts")...)...)
}

func TestReleasedGoCompiles(t *testing.T) {
	t.Parallel()
	run(t, "go", append([]string{"build"}, glob(t, "*/go/deploy")...)...)
}

func TestThePythonGeneratorTakesTheSchema(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	run(t, "go", "-C", rig.Root("e2e", "tools", "pulumi"), "run", "./gensdk", "-python", "-schema", rig.Root("schema.json"), "-out", out)
	for name, want := range map[string]string{
		"pyproject.toml":               `name = "pulumi_eksauth"`,
		"pulumi_eksauth/kubeconfig.py": "check_sign_in",
		"pulumi_eksauth/_enums.py":     `AWS_CLI = "awsCli"`,
	} {
		text, err := os.ReadFile(filepath.Join(out, "python", name))
		require.NoError(t, err)
		assert.Contains(t, string(text), want)
	}
	// The AWS CLI's Python is the one that the rig has.
	run(t, filepath.Join(filepath.Dir(rig.Tool(t, "aws")), "python3"), "-m", "compileall", "-q", out)
}
