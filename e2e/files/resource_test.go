package files_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// fileProgram is a Kubeconfig and a KubeconfigFile, each with more inputs in flow style.
type fileProgram struct{ name, kubeconfig, file string }

func (p fileProgram) String() string {
	return fmt.Sprintf(`name: files
runtime: yaml
resources:
  kc:
    type: eksauth:Kubeconfig
    properties: {clusterName: orchid, region: eu-west-1, authenticator: eksauth, endpoint: %q, certificateAuthorityData: %s, %s}
  %s:
    type: eksauth:KubeconfigFile
    properties: {kubeconfig: "${kc.kubeconfig}", setCurrentContext: true, %s}
`, orchid.Endpoint, orchid.CA.Base64(), p.kubeconfig, cmp.Or(p.name, "file"), p.file)
}

func (p fileProgram) up(stack *rig.Stack) []string {
	stack.SetProgram(p.String())
	return stack.Up().Changes()
}

func TestKubeconfigFileLeavesNeitherStraysNorGaps(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save(handWritten)
	requireOneSetOfEntries := func(path string) {
		t.Helper()
		before, now := load(t, handWritten), load(t, read(t, path))
		require.Equal(t, []int{len(before.Clusters) + 1, len(before.Contexts) + 1, len(before.AuthInfos) + 1},
			[]int{len(now.Clusters), len(now.Contexts), len(now.AuthInfos)})
		requireLinesKept(t, handWritten, read(t, path), "current-context")
	}
	program := fileProgram{file: "namespace: apps"}
	stack := l.YAMLStack(program.String())
	stack.Preview()
	require.Equal(t, handWritten, read(t, l.config))

	stack.Up()
	assert.Equal(t, aws.Developer.ARN, l.whoami())
	assert.Equal(t, "apps", load(t, read(t, l.config)).Contexts["orchid.eu-west-1"].Namespace)

	program.kubeconfig = "contextName: prod, clusterEntryName: prod"
	assert.Equal(t, []string{"update Kubeconfig kc", "update KubeconfigFile file"}, program.up(stack))
	requireOneSetOfEntries(l.config)

	program.name, program.kubeconfig = "renamed", program.kubeconfig+", roleArn: '"+deployer+"'"
	assert.Equal(t, []string{"create KubeconfigFile renamed", "delete KubeconfigFile file", "update Kubeconfig kc"}, program.up(stack))
	requireOneSetOfEntries(l.config)
	assert.Contains(t, l.whoami(), "deployer")

	replaced := stack.Up("--replace", "urn:pulumi:dev::files::eksauth:index:KubeconfigFile::renamed")
	assert.Equal(t, []string{"replace KubeconfigFile renamed"}, replaced.Changes())
	requireOneSetOfEntries(l.config)

	other := l.WriteFile("other", handWritten)
	program.file = "path: ~/other"
	assert.Equal(t, []string{"update KubeconfigFile renamed"}, program.up(stack))
	assert.Equal(t, handWritten, read(t, l.config))
	requireOneSetOfEntries(other)
	assert.Contains(t, l.whoami("--kubeconfig", other), "deployer")

	stack.Destroy()
	assert.Equal(t, handWritten, read(t, other))
}

func TestKubeconfigFileRefreshAndTeammates(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	stack := l.YAMLStack(fileProgram{}.String())
	stack.Up()

	l.Run("kubectl", "config", "set-context", "--current", "--namespace", "mine")
	assert.Empty(t, stack.Up("--refresh").ChangesOf("file"), "kubectl's own rewrite is no change")

	edited := read(t, l.config)
	l.Run("kubectl", "config", "delete-context", "orchid.eu-west-1")
	assert.Contains(t, stack.Refresh().Warnings("file"), "removed or edited")
	assert.Equal(t, []string{"update KubeconfigFile file"}, stack.Preview().Changes())

	l.save(edited)
	stack.Refresh()
	assert.Empty(t, stack.Preview().Changes(), "the file was put back")

	l.Run("kubectl", "config", "delete-user", "orchid.eu-west-1")
	stack.Up("--refresh")
	assert.Equal(t, aws.Developer.ARN, l.whoami())
	assert.Contains(t, read(t, l.config), "namespace: mine")
	assert.NotContains(t, stack.Export(), l.Home)

	teammate := newLaptop(t)
	teammate.InstallPulumi()
	theirs := stack.On(teammate.World)
	assert.Empty(t, theirs.Preview().Changes())
	theirs.Destroy()
	assert.NoDirExists(t, filepath.Dir(teammate.config))
}

func TestKubeconfigFileTakesTheUsersEntryOnlyWithOverwrite(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save(handWritten)
	program := fileProgram{kubeconfig: "contextName: kind"}
	stack := l.YAMLStack(program.String())
	refused := stack.Try("up")
	assert.NotZero(t, refused.ExitCode)
	assert.Contains(t, refused.String(), `context "kind" is already there`)
	assert.Equal(t, handWritten, read(t, l.config))

	program.file = "overwrite: true"
	program.up(stack)
	assert.Equal(t, aws.Developer.ARN, l.whoami("--context", "kind"))
}

func TestKubeconfigFileNeverPointsStagingAtProduction(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.YAMLStack(fileProgram{kubeconfig: "contextName: staging"}.String()).Up()
	staging := read(t, l.config)
	production := func(p fileProgram) string {
		return strings.NewReplacer("name: files", "name: production", orchid.Endpoint, "https://production.example.com").Replace(p.String())
	}

	stack := l.YAMLStack(production(fileProgram{kubeconfig: "contextName: production", file: "overwrite: true"}))
	refused := stack.Try("up")
	assert.NotZero(t, refused.ExitCode)
	assert.Contains(t, refused.String(), `would change the server of the context "staging"; on the Kubeconfig, set another clusterEntryName`)
	assert.Equal(t, staging, read(t, l.config))

	stack.SetProgram(production(fileProgram{kubeconfig: "contextName: production, clusterEntryName: production"}))
	stack.Up()
	assert.Equal(t, aws.Developer.ARN, l.whoami("--context", "staging"))
}

func TestTwoKubeconfigFilesForOneContextGetAShortError(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	require.NoError(t, os.Symlink(".kube", filepath.Join(l.Home, "link")))
	l.save("")
	refused := l.YAMLStack(fileProgram{}.String() + `  second:
    type: eksauth:KubeconfigFile
    properties: {kubeconfig: "${kc.kubeconfig}", path: ~/link/config}
`).Try("preview")
	assert.NotZero(t, refused.ExitCode)
	var message string
	for _, diagnostic := range refused.Diagnostics {
		message += diagnostic.Message
	}
	assert.Regexp(t, `has a problem: +the KubeconfigFile .* also writes a context .* set another contextName`, message)
	assert.NotContains(t, message, "certificate-authority-data")
}
