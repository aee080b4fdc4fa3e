package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

const laptopConfig = `# mine
clusters:
- {name: kind, cluster: {server: "https://127.0.0.1:6443"}}
contexts:
- {name: kind, context: {cluster: kind, user: kind}}
current-context: ""
users:
- {name: kind, user: {}}
`

// machine switches to a new home folder, and returns the path of its default kubeconfig.
func machine(t *testing.T, contents string) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("AppData", home)
	t.Setenv("KUBECONFIG", "")
	path := filepath.Join(home, ".kube", "config")
	if contents != "" {
		require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	}
	return path
}

func fileText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func kubeconfigFiles(t *testing.T) *engine { return newEngine(t, "KubeconfigFile", nil) }

func orchidFile(t *testing.T, settings props) props {
	return props{"kubeconfig": kubeconfigs(t).up(record{}, orchid().with(settings)).text("kubeconfig")}
}

func TestKubeconfigFileFromPreviewToDestroy(t *testing.T) {
	path, e := machine(t, laptopConfig), kubeconfigFiles(t)
	inputs := orchidFile(t, nil).with(props{"namespace": "apps", "setCurrentContext": true})

	assert.Equal(t, "orchid.eu-west-1", e.preview(record{}, inputs).text("contextName"))
	assert.True(t, e.preview(record{}, props{"kubeconfig": unknown}).outputs.Get("contextName").IsComputed())
	assert.Equal(t, laptopConfig, fileText(t, path))

	created := e.up(record{}, inputs)
	assert.Contains(t, fileText(t, path), "current-context: orchid.eu-west-1\n")
	assert.Contains(t, fileText(t, path), "namespace: apps\n")
	assert.Contains(t, fileText(t, path), "stack: test/dev\n")
	assert.Equal(t, "same", e.up(created.record, inputs).op)

	updated := e.up(created.record, orchidFile(t, props{"contextName": "lily", "roleArn": deployerRole}))
	assert.Equal(t, "update", updated.op)
	assert.Contains(t, fileText(t, path), "current-context: lily\n")
	assert.NotContains(t, fileText(t, path), "namespace")

	require.NoError(t, e.destroy(updated.record))
	assert.Equal(t, laptopConfig, fileText(t, path))
	assert.Empty(t, e.warnings)
}

func TestKubeconfigFileMovesBetweenFiles(t *testing.T) {
	path, e := machine(t, laptopConfig), kubeconfigFiles(t)
	inputs := orchidFile(t, nil)
	created := e.up(record{}, inputs)
	written := fileText(t, path)

	respelled := e.up(created.record, inputs.with(props{"path": "~/.kube/../.kube/config"}))
	assert.Equal(t, written, fileText(t, path), "another spelling of the same file")

	moved := e.up(respelled.record, inputs.with(props{"path": "~/.kube/other"}))
	assert.Equal(t, "update", moved.op)
	assert.Equal(t, laptopConfig, fileText(t, path))
	assert.Contains(t, fileText(t, filepath.Join(filepath.Dir(path), "other")), created.id)
}

func TestKubeconfigFileRefreshNoticesOnlyItsOwnFields(t *testing.T) {
	for name, c := range map[string]struct{ from, to, op string }{
		"server edited":     {orchidEndpoint, otherEndpoint, "update"},
		"user renamed":      {"- name: orchid.eu-west-1\n  user:", "- name: gone\n  user:", "update"},
		"context switched":  {"current-context: orchid.eu-west-1", "current-context: kind", "same"},
		"namespace by hand": {"  context:\n", "  context:\n    namespace: mine\n", "same"},
	} {
		t.Run(name, func(t *testing.T) {
			path, e := machine(t, laptopConfig), kubeconfigFiles(t)
			inputs := orchidFile(t, nil).with(props{"setCurrentContext": true})
			created := e.up(record{}, inputs)
			require.Contains(t, fileText(t, path), c.from)
			edited := strings.Replace(fileText(t, path), c.from, c.to, 1)
			require.NoError(t, os.WriteFile(path, []byte(edited), 0o600))

			refreshed, err := e.refresh(created.record)
			require.NoError(t, err)
			assert.Equal(t, created.id, refreshed.id)
			assert.Equal(t, edited, fileText(t, path))
			after := e.up(refreshed, inputs)
			assert.Equal(t, c.op, after.op)

			refreshed, err = e.refresh(after.record)
			require.NoError(t, err)
			assert.Equal(t, "same", e.up(refreshed, inputs).op)
		})
	}
}

func TestKubeconfigFileOnATeammatesMachine(t *testing.T) {
	machine(t, "")
	inputs := orchidFile(t, nil)
	created := kubeconfigFiles(t).up(record{}, inputs)

	for _, contents := range []string{"", "not: [a kubeconfig", inputs["kubeconfig"].(string)} {
		path, e := machine(t, contents), kubeconfigFiles(t)
		assert.Equal(t, "same", e.preview(created.record, inputs).op)
		refreshed, err := e.refresh(created.record)
		require.NoError(t, err)
		assert.Equal(t, "update", e.preview(refreshed, inputs).op)
		require.NoError(t, e.destroy(created.record))
		if contents == "" {
			assert.NoDirExists(t, filepath.Dir(path))
		} else {
			assert.Equal(t, contents, fileText(t, path))
		}
	}
}

func TestKubeconfigFileStaysInStateWhileItsEntriesCannotBeRemoved(t *testing.T) {
	path, e := machine(t, ""), kubeconfigFiles(t)
	created := e.up(record{}, orchidFile(t, nil))
	broken := fileText(t, path) + "oops: ["
	for _, saved := range []encoding.Encoding{encoding.Nop, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		data, err := saved.NewEncoder().Bytes([]byte(broken))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		assert.ErrorContains(t, e.destroy(created.record), path+": line ")
	}
}

func TestKubeconfigFileTakesOverOnlyWithOverwrite(t *testing.T) {
	path, e := machine(t, laptopConfig), kubeconfigFiles(t)
	inputs := orchidFile(t, props{"contextName": "kind"})

	require.NoError(t, e.preview(record{}, inputs).err)
	assert.Contains(t, e.warnings, `context "kind" is already there`)
	require.ErrorContains(t, e.try(record{}, inputs).err, "set overwrite")
	assert.Equal(t, laptopConfig, fileText(t, path))

	e.up(record{}, inputs.with(props{"overwrite": true}))
	assert.Contains(t, fileText(t, path), "{cluster: orchid.eu-west-1, user: orchid.eu-west-1, extensions:")
}

func TestKubeconfigFileKeepsACopyOfAKeyThatItRemoves(t *testing.T) {
	withKey := strings.Replace(laptopConfig, "user: {}", "user: {client-key-data: aHVudGVyMg==}", 1)
	path, e := machine(t, withKey), kubeconfigFiles(t)
	requireKept := func(old, key string) {
		t.Helper()
		require.NotContains(t, fileText(t, path)+e.warnings, key)
		named := regexp.MustCompile(`is kept in (.*)`).FindAllStringSubmatch(e.warnings, -1)
		require.NotEmpty(t, named, e.warnings)
		assert.Equal(t, old, fileText(t, named[len(named)-1][1]))
	}
	inputs := orchidFile(t, props{"contextName": "kind", "userName": "kind"}).with(props{"overwrite": true})
	e.preview(record{}, inputs)
	require.NotContains(t, e.warnings, "is kept in")
	created := e.up(record{}, inputs)
	requireKept(withKey, "aHVudGVyMg==")

	edited := strings.Replace(fileText(t, path), "user: {exec:", "user: {token: added-by-hand, exec:", 1)
	require.NoError(t, os.WriteFile(path, []byte(edited), 0o600))
	require.NoError(t, e.destroy(created.record))
	requireKept(edited, "added-by-hand")
}

func TestKubeconfigFilesOfOneStackMayNotFight(t *testing.T) {
	path := machine(t, "")
	e := kubeconfigFiles(t)
	e.up(record{}, orchidFile(t, nil))
	e.urn += "-2"
	assert.Contains(t, e.try(record{}, orchidFile(t, nil)).failures[""], `the KubeconfigFile "prod" also writes a context`)
	other := props{"contextName": "admin", "roleArn": deployerRole}
	assert.Contains(t, e.try(record{}, orchidFile(t, other.with(props{"userName": "orchid.eu-west-1"}))).failures[""], "another userName")
	e.up(record{}, orchidFile(t, other))

	e.urn += "-3"
	link := filepath.Join(filepath.Dir(path), "link")
	require.NoError(t, os.Link(path, link)) // On Windows, a symbolic link takes a privilege.
	assert.Contains(t, e.try(record{}, orchidFile(t, nil).with(props{"path": link})).failures[""], "another contextName", "one file by two paths")
	e.up(record{}, orchidFile(t, nil).with(props{"path": "~/other"}))
}

func TestKubeconfigFileSaysWhenKubectlCannotLoadTheFile(t *testing.T) {
	path, e := machine(t, strings.Replace(laptopConfig, "user: kind}", "user: kind, namespace: 2031}", 1)), kubeconfigFiles(t)
	e.up(record{}, orchidFile(t, nil))
	before, _, _ := strings.Cut(fileText(t, path), "2031")
	assert.Contains(t, e.warnings, fmt.Sprintf("kubectl cannot load this file: line %d:", 1+strings.Count(before, "\n")))
}

func TestKubeconfigFileCheck(t *testing.T) {
	machine(t, "")
	e := kubeconfigFiles(t)
	failed := e.try(record{}, props{"kubeconfig": "token: hunter2", "namespace": "Apps", "path": "~alice/config"})
	assert.Len(t, failed.failures, 3)
	assert.True(t, failed.inputs.Get("kubeconfig").Secret())
	assert.Contains(t, e.try(record{}, props{}).failures["kubeconfig"], "is required")

	created := e.up(record{}, orchidFile(t, props{"proxyUrl": "http://me:hunter2@proxy"}))
	assert.True(t, created.inputs.Get("kubeconfig").Secret())
	assert.True(t, created.outputs.Get("contextName").Secret())
}

func TestKubeconfigFileLeavesWhatAContextInAnotherFileNeeds(t *testing.T) {
	const mine = "current-context: orchid.eu-west-1\ncontexts:\n- {name: apps, context: {cluster: orchid.eu-west-1, user: orchid.eu-west-1}}\n"
	for _, settings := range []props{nil, {"path": "~/.kube/config"}} {
		path, e := machine(t, laptopConfig), kubeconfigFiles(t)
		other := filepath.Join(filepath.Dir(path), "other")
		t.Setenv("KUBECONFIG", path+string(filepath.ListSeparator)+other)
		created := e.up(record{}, orchidFile(t, nil).with(settings))
		require.NoError(t, os.WriteFile(other, []byte(mine), 0o600))

		require.NoError(t, e.destroy(created.record))
		list, _, err := kubeconfig.LoadList("")
		require.NoError(t, err)
		assert.Equal(t, []string{"kind", "apps"}, list.ContextNames())
		_, err = list.Resolve("apps")
		require.NoError(t, err)
		assert.Contains(t, e.warnings, `user "orchid.eu-west-1" was left, since another context uses it: "apps"`)
		assert.Contains(t, e.warnings, other+` still has "orchid.eu-west-1" as its current context`)
	}
}

func TestKubeconfigFileMovesBetweenTwoFilesOfTheList(t *testing.T) {
	path, e := machine(t, laptopConfig), kubeconfigFiles(t)
	t.Setenv("KUBECONFIG", path+string(filepath.ListSeparator)+filepath.Join(filepath.Dir(path), "other"))
	created := e.up(record{}, orchidFile(t, nil))
	e.up(created.record, orchidFile(t, nil).with(props{"path": "~/.kube/other"}))
	assert.Equal(t, laptopConfig, fileText(t, path), "the context in the new file has entries of its own")
}
