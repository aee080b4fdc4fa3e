package kubefile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/sample"
)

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
		home := sample.SetList(t, nil, c.list...)
		for i := range c.want {
			c.want[i] = filepath.Join(home, c.want[i])
		}
		got, err := kubefile.Paths(c.explicit)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	_, err := kubefile.Paths("~alice/config")
	assert.ErrorContains(t, err, "a user's name")
}

func TestKubectlExpandsNoTilde(t *testing.T) {
	home := sample.SetList(t, nil, "~/a", "", "b")
	t.Chdir(t.TempDir())
	here, err := os.Getwd()
	require.NoError(t, err)
	paths, err := kubefile.KubectlPaths("")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(here, "~", "a"), filepath.Join(here, "b")}, paths)
	require.Error(t, kubefile.TildeFault(""))
	require.NoError(t, kubefile.TildeFault("b"))

	t.Setenv("KUBECONFIG", string(filepath.ListSeparator))
	_, err = kubefile.KubectlPaths("")
	require.ErrorContains(t, err, "names no file")

	t.Setenv("KUBECONFIG", "")
	paths, err = kubefile.KubectlPaths("")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(home, ".kube", "config")}, paths)
}
