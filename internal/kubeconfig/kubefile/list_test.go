package kubefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// setList makes a home folder with the given files, and puts names in KUBECONFIG.
func setList(t *testing.T, files map[string]string, names ...string) (home string) {
	t.Helper()
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("KUBECONFIG", strings.Join(names, string(filepath.ListSeparator)))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	return home
}

func TestPaths(t *testing.T) {
	for _, c := range []struct {
		explicit   string
		list, want []string
	}{
		{"", nil, []string{".kube/config"}},
		{"", []string{"", " "}, []string{".kube/config"}},
		{"", []string{"", "~/a", "~/b", "~/./a"}, []string{"a", "b"}},
		{"~/c", []string{"~/a"}, []string{"c"}},
	} {
		home := setList(t, nil, c.list...)
		for i := range c.want {
			c.want[i] = filepath.Join(home, c.want[i])
		}
		got, err := Paths(c.explicit)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	_, err := Paths("~alice/config")
	assert.ErrorContains(t, err, "a user's name")
}

func TestKubectlExpandsNoTilde(t *testing.T) {
	home := setList(t, nil, "~/a", "", "b")
	t.Chdir(t.TempDir())
	here, err := os.Getwd()
	require.NoError(t, err)
	paths, err := KubectlPaths("")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(here, "~", "a"), filepath.Join(here, "b")}, paths)
	require.Error(t, TildeFault(""))
	require.NoError(t, TildeFault("b"))

	t.Setenv("KUBECONFIG", string(filepath.ListSeparator))
	_, err = KubectlPaths("")
	require.ErrorContains(t, err, "names no file")

	t.Setenv("KUBECONFIG", "")
	paths, err = KubectlPaths("")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(home, ".kube", "config")}, paths)
}

func TestAnEditSeesWhatWasWrittenSinceTheListWasOpened(t *testing.T) {
	path := filepath.Join(setList(t, map[string]string{"a": "kind: Config\n"}), "a")
	list, err := OpenList(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(mine), 0o600))
	require.NoError(t, list.Edit(t.Context(), path, func(doc *kubeconfig.Document) error {
		Merge(doc, parse(t, orchid))
		return nil
	}))
	saved, err := OpenList(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"kind", "orchid"}, saved.Names(kubeconfig.Contexts))
}

func TestAListChoosesTheFileThatHoldsTheEntryElseTheFirst(t *testing.T) {
	home := setList(t, map[string]string{"broken": "a: [", "b": orchid}, "~/absent", "~/broken", "~/b")
	list, err := OpenList("")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(home, "b"), list.Choose(Has(kubeconfig.Clusters, "orchid")))
	assert.Equal(t, filepath.Join(home, "absent"), list.Choose(Has(kubeconfig.Clusters, "lily")))
	require.Len(t, list.Warnings, 2)
	assert.ErrorContains(t, list.Warnings[0], "broken: line 1")
	assert.ErrorContains(t, list.Warnings[1], `does not expand the ~ in "~/absent"`)
}

func TestAListSaysWhatAnEarlierFileHides(t *testing.T) {
	home := setList(t, map[string]string{"a": swap(t, mine, "- name: kind\n  user", "- name: orchid\n  user")}, "~/a", "~/b")
	list, err := OpenList("")
	require.NoError(t, err)
	assert.Empty(t, list.Shadows(filepath.Join(home, "a"), parse(t, orchid), "orchid"))
	notes := list.Shadows(filepath.Join(home, "b"), parse(t, orchid), "orchid")
	require.Len(t, notes, 2)
	assert.Contains(t, notes[0], `the user "orchid" of `+filepath.Join(home, "a"))
	assert.Contains(t, notes[1], `stays on the context "kind"`)
}
