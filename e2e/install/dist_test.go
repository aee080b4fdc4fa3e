package install_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

const (
	suffix        = "-v" + released + "-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz"
	pluginArchive = "pulumi-resource-eksauth" + suffix
	cliArchive    = "eksauth" + suffix
	npmTarball    = "pulumieksauth-eksauth-" + released + ".tgz"
)

// tryDist runs `make dist` for this machine in a new copy of the source, which borrows the checkout's node_modules.
func tryDist(t *testing.T, source string, variables ...string) rig.Output {
	t.Helper()
	rig.Make(t, "typescript")
	if _, err := os.Lstat(filepath.Join(source, "node_modules")); err != nil {
		require.NoError(t, os.Symlink(rig.Root("node_modules"), filepath.Join(source, "node_modules")))
	}
	return tryBuild(t, source, nodeOnPath(t), append([]string{
		"make", "--old-file=node_modules/.package-lock.json", "dist", "VERSION=" + released, "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH,
	}, variables...)...)
}

func dist(t *testing.T, source string, variables ...string) string {
	t.Helper()
	output := tryDist(t, source, variables...)
	require.Zero(t, output.ExitCode, output)
	return filepath.Join(source, "dist")
}

// installSDK makes a Node.js project that has the packed SDK, and returns it with what the SDK tells Pulumi.
func installSDK(t *testing.T, w *rig.World, tarball string) (project string, plugin map[string]any) {
	t.Helper()
	w.Install("node", "npm")
	project = filepath.Dir(w.WriteFile("project/package.json", "{}"))
	w.Run("npm", "install", "--prefix", project, "--offline", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-update-notifier", tarball)
	// Pulumi's own packages are borrowed, so that no registry is needed.
	require.NoError(t, os.Symlink(rig.Root("node_modules", "@pulumi"), filepath.Join(project, "node_modules", "@pulumi")))

	var manifest struct {
		Version string
		Pulumi  map[string]any
	}
	require.NoError(t, json.Unmarshal(read(t, project, "node_modules", "@pulumieksauth", "eksauth", "package.json"), &manifest))
	assert.Equal(t, released, manifest.Version)
	return project, manifest.Pulumi
}

func TestDist(t *testing.T) {
	source, twin := copySource(t), copySource(t)
	out := dist(t, source)
	checksums := string(read(t, out, "checksums.txt"))

	t.Run("the checksums cover every file", func(t *testing.T) {
		var want string
		for _, name := range []string{cliArchive, pluginArchive, npmTarball} {
			want += fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, out, name)), name)
		}
		assert.Equal(t, want, checksums)
	})

	t.Run("the archives and the packed SDK do the main job", func(t *testing.T) {
		w := newMachine(t)
		w.Install("aws")
		build(t, w.Bin, nil, "tar", "-xzf", filepath.Join(out, cliArchive))
		assert.Equal(t, released+"\n", w.Run("eksauth", "version"))
		info, err := buildinfo.ReadFile(filepath.Join(w.Bin, "eksauth"))
		require.NoError(t, err)
		assert.Subset(t, info.Settings, []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}})

		w.Run("pulumi", "plugin", "install", "resource", "eksauth", released, "--file", filepath.Join(out, pluginArchive))
		assert.Equal(t, served{Version: released, PluginDownloadURL: committedDownloadURL(t)}, servedSchema(t, w, "eksauth"))

		project, plugin := installSDK(t, w, filepath.Join(out, npmTarball))
		want := map[string]any{"name": "eksauth", "resource": true, "version": released}
		if url := committedDownloadURL(t); url != "" {
			want["server"] = url
		}
		assert.Equal(t, want, plugin)
		copyFile(t, rig.Root("bin", "js", "examples", "typescript", "index.js"), filepath.Join(project, "index.js"), 0o600)
		stack := w.Example("typescript")
		stack.UseJavaScript(filepath.Join(project, "index.js"))
		doMainJob(t, stack, "hello-typescript")
		assert.Contains(t, stack.Export(), "pulumi:providers:eksauth::default_1_2_3")
	})

	t.Run("another folder at another time gives the same bytes", func(t *testing.T) {
		assert.Equal(t, checksums, string(read(t, dist(t, twin), "checksums.txt")))
	})

	t.Run("bad variables are refused, and the last release stays", func(t *testing.T) {
		for variable, want := range map[string]string{"VERSION=": "VERSION=1.2.3", "VERSION=1.2": "not a version", "PLATFORMS=linux": "linux/amd64"} {
			output := tryDist(t, source, variable)
			assert.NotZero(t, output.ExitCode)
			assert.Contains(t, output.Stderr, want)
		}
		assert.Equal(t, checksums, string(read(t, out, "checksums.txt")))
	})

	t.Run("a download URL reaches the schema and the SDK", func(t *testing.T) {
		const url = "https://127.0.0.1:1/releases"
		stale, other := filepath.Join(out, "eksauth-v0.0.1-linux-arm64.tar.gz"), filepath.Join(out, "notes.txt")
		require.NoError(t, os.WriteFile(stale, nil, 0o600))
		require.NoError(t, os.WriteFile(other, nil, 0o600))
		dist(t, source, "PLUGIN_DOWNLOAD_URL="+url)
		assert.NoFileExists(t, stale)
		assert.FileExists(t, other)

		w := newMachine(t)
		build(t, w.Bin, nil, "tar", "-xzf", filepath.Join(out, pluginArchive))
		assert.Equal(t, served{Version: released, PluginDownloadURL: url}, servedSchema(t, w, filepath.Join(w.Bin, "pulumi-resource-eksauth")))
		_, plugin := installSDK(t, w, filepath.Join(out, npmTarball))
		assert.Equal(t, url, plugin["server"])
	})

	t.Run("a YAML program finds a hosted plugin", func(t *testing.T) {
		host := httptest.NewServer(http.FileServer(http.Dir(out)))
		defer host.Close()
		w := newMachine(t)
		w.Unsetenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION") // The world's proxy refuses every other host.
		stack := w.YAMLStack(`{name: hosted, runtime: yaml, resources: {kc: {type: "eksauth:Kubeconfig",
			properties: {clusterName: orchid, region: eu-west-1}, options: {version: ` + released + `, pluginDownloadURL: "` + host.URL + `"}}}}`)
		assert.Equal(t, []string{"create Kubeconfig kc"}, stack.Up().Changes())
	})
}
