package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// publish tags a copy of the source as the release workflow does, and returns the environment in
// which Go fetches our modules from that repository, and all others from this machine's cache.
func publish(t *testing.T) []string {
	t.Helper()
	repository := copySource(t)
	git := []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
	tag := func(name string) {
		build(t, repository, git, "git", "add", "--all")
		build(t, repository, git, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--message", name)
		build(t, repository, git, "git", "tag", name)
	}
	build(t, repository, git, "git", "init")
	tag("v" + released)
	build(t, repository, nil, "make", "sdk-for-release", "VERSION="+released)
	tag("sdk/go/v" + released)

	// Building fetches only some of what installing by version reads. These fetch the rest on a new machine.
	build(t, rig.Root(), nil, "go", "list", "-deps", "./cmd/...")
	build(t, rig.Root(), nil, "go", "mod", "graph")
	build(t, rig.Root("e2e"), nil, "go", "mod", "graph")

	// A cache of its own keeps this made-up release out of the developer's. With -trimpath, Go
	// still reuses what it has compiled from the other.
	downloads := filepath.Join(build(t, rig.Root(), nil, "go", "env", "GOMODCACHE"), "cache", "download")
	return append(git, "GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off",
		"GOFLAGS=-modcacherw -trimpath", "GOTOOLCHAIN=local", "GOWORK=off")
}

func TestGoInstallAndTheGoSDK(t *testing.T) {
	env := publish(t)
	w := newMachine(t)
	build(t, w.Home, append(env, "GOBIN="+w.Bin), "go", "install", module+"/cmd/eksauth@v"+released, module+"/cmd/pulumi-resource-eksauth@v"+released)
	assert.Equal(t, released+"\n", w.Run("eksauth", "version"))
	assert.Equal(t, served{Version: released}, servedSchema(t, w, filepath.Join(w.Bin, "pulumi-resource-eksauth")))

	// The program starts from this module's requirements, as those versions are in the cache.
	project := filepath.Join(w.Home, "project")
	require.NoError(t, os.CopyFS(project, os.DirFS(filepath.Join("testdata", "goprogram"))))
	copyFile(t, rig.Root("e2e", "go.mod"), filepath.Join(project, "go.mod"), 0o600)
	edit := []string{"go", "mod", "edit", "-module=example.test/project"}
	for _, ours := range []string{module, module + "/sdk/go", module + "/examples/go"} {
		edit = append(edit, "-dropreplace="+ours, "-droprequire="+ours)
	}
	build(t, project, env, append(edit, "-require="+module+"/sdk/go@v"+released)...)
	build(t, project, env, "go", "build", "-mod=mod", "-ldflags=-s -w", "-o", filepath.Join(w.Bin, "project"))

	w.Run("project", "up", firstRole)
	assert.NotEmpty(t, orchid.UID(t, "hello-go"))
	assert.JSONEq(t, `{"same": 2, "update": 2}`, w.Run("project", "preview", secondRole))
	assert.Contains(t, w.Run("pulumi", "stack", "export", "--stack", "organization/installed/dev"), "pulumi:providers:eksauth::default_1_2_3")
}
