// Package install_test installs eksauth by each route that a stranger can take, outside the checkout
// and into an empty Pulumi home, and then has it do its main job.
package install_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

const (
	module = "github.com/pulumieksauth/pulumi-eksauth"
	// released differs from the schema's version, so that it shows only where a release put it.
	released = "1.2.3"
)

var (
	aws    *rig.AWS
	orchid *rig.Cluster
	// The main job is to deploy as the first role, and then preview the move to the second as an update.
	firstRole, secondRole string
)

func TestMain(m *testing.M) {
	var scope rig.Scope
	defer scope.Close()
	aws = rig.StartAWS(&scope)
	orchid = rig.StartCluster(&scope, aws, "orchid")
	firstRole = aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	secondRole = aws.AddRole(awstest.Role{ARN: awstest.RoleARN("operator")})
	m.Run()
}

// newMachine has Pulumi and the Kubernetes provider, and nothing of ours.
func newMachine(t *testing.T) *rig.World {
	t.Helper()
	w := rig.NewWorld(t, aws, "pulumi", "pulumi-language-yaml")
	w.InstallKubernetesProvider()
	return w
}

// tryBuild runs a build tool in the developer's own environment, which has the compiler's caches.
func tryBuild(t *testing.T, dir string, env []string, words ...string) rig.Output {
	t.Helper()
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = dir
	// Git's and make's variables are dropped: inside a hook or a make they would point back at the checkout.
	for _, pair := range os.Environ() {
		if !strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "MAKE") {
			command.Env = append(command.Env, pair)
		}
	}
	command.Env = append(append(command.Env, "CGO_ENABLED=0"), env...)
	return rig.Capture(t, command)
}

func build(t *testing.T, dir string, env []string, words ...string) string {
	t.Helper()
	output := tryBuild(t, dir, env, words...)
	require.Zero(t, output.ExitCode, "%s\n%s", words, output)
	return strings.TrimSpace(output.Stdout)
}

// copySource copies the checkout's files as they stand, whatever its git history holds.
func copySource(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	listed := build(t, rig.Root(), nil, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		info, err := os.Lstat(rig.Root(name))
		if os.IsNotExist(err) || err == nil && !info.Mode().IsRegular() {
			continue // Deleted but not yet committed, or a link.
		}
		require.NoError(t, err)
		copyFile(t, rig.Root(name), filepath.Join(dir, name), info.Mode())
	}
	return dir
}

func copyFile(t *testing.T, from, to string, mode os.FileMode) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(to), 0o755))
	require.NoError(t, os.WriteFile(to, read(t, from), mode))
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}

// served is the part of the schema that a release changes.
type served struct{ Version, PluginDownloadURL string }

func servedSchema(t *testing.T, w *rig.World, plugin string) served {
	t.Helper()
	var schema served
	require.NoError(t, json.Unmarshal([]byte(w.Run("pulumi", "package", "get-schema", plugin)), &schema))
	return schema
}

// committedDownloadURL returns the pluginDownloadURL in schema.json, which is "" until the project is published.
func committedDownloadURL(t *testing.T) string {
	t.Helper()
	var schema served
	require.NoError(t, json.Unmarshal(read(t, rig.Root("schema.json")), &schema))
	return schema.PluginDownloadURL
}

// doMainJob deploys an example's workload, and changes the role under it.
func doMainJob(t *testing.T, stack *rig.Stack, workload string) {
	t.Helper()
	stack.SetConfig("clusterName=orchid", "region="+awstest.Region, "roleArn="+firstRole)
	stack.Up()
	assert.NotEmpty(t, orchid.UID(t, workload))

	stack.SetConfig("roleArn=" + secondRole)
	changes := stack.Preview().Changes()
	require.Len(t, changes, 2)
	assert.Regexp(t, "^update Kubeconfig ", changes[0])
	assert.Regexp(t, "^update kubernetes ", changes[1])
}

func TestMakeInstall(t *testing.T) {
	w := newMachine(t)
	w.Install("aws")
	rig.Make(t, "build")
	build(t, rig.Root(), []string{"PULUMI_HOME=" + w.Getenv("PULUMI_HOME"), "GOBIN=" + w.Bin}, "make", "--old-file=build", "install")

	assert.Equal(t, version.String()+"\n", w.Run("eksauth", "version"))
	assert.Equal(t, served{Version: version.String(), PluginDownloadURL: committedDownloadURL(t)}, servedSchema(t, w, "eksauth"))
	doMainJob(t, w.Example("yaml"), "hello-yaml")
}

// sh passes BINDIR=~/path on as it is typed.
func TestMakeInstallExpandsATilde(t *testing.T) {
	rig.Make(t, "build")
	home := t.TempDir()
	install := []string{"make", "--old-file=build", "install", "PULUMI_HOME=~/pulumi"}
	build(t, rig.Root(), []string{"HOME=" + home}, append(install, "BINDIR=~/Bob's tools")...)
	assert.FileExists(t, filepath.Join(home, "Bob's tools", "eksauth"))
	assert.FileExists(t, filepath.Join(home, "pulumi", "plugins", "resource-eksauth-v"+version.String(), "pulumi-resource-eksauth"))

	assert.Contains(t, tryBuild(t, rig.Root(), []string{"HOME=" + home}, append(install, "BINDIR=~bob/bin")...).Stderr, "full path")
	assert.NoDirExists(t, rig.Root("~"))
}

func TestMakeSDKUsesTheNodeOnPath(t *testing.T) {
	rig.Make(t, "typescript")
	source := copySource(t)
	require.NoError(t, os.Mkdir(filepath.Join(source, "node_modules"), 0o755))
	for _, borrowed := range []string{".bin", "@pulumi", "@types"} {
		require.NoError(t, os.Symlink(rig.Root("node_modules", borrowed), filepath.Join(source, "node_modules", borrowed)))
	}
	build(t, source, nodeOnPath(t), "make", "--old-file=node_modules/.package-lock.json", "sdk-nodejs")
	assert.FileExists(t, filepath.Join(source, "sdk", "nodejs", "bin", "index.js"))
}

// nodeOnPath is the environment of a machine that has Node.js, and where asking the rig for it fails.
func nodeOnPath(t *testing.T) []string {
	return []string{"PATH=" + filepath.Dir(rig.Tool(t, "node")) + ":" + os.Getenv("PATH"), "EKSAUTH_NODE=/nonexistent"}
}
