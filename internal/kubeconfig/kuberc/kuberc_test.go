package kuberc_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kuberc"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	heading = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n"
	denyAll = heading + "credentialPluginPolicy: DenyAll\n"
)

func homeWith(t *testing.T, text string) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("KUBERC", "")
	t.Setenv("KUBECTL_KUBERC", "")
	require.NoError(t, os.Mkdir(filepath.Join(home, ".kube"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".kube", "kuberc"), []byte(text), 0o600))
	return home
}

// e2e/doctor holds the matching of programs to client-go's.
func TestWhichDocumentCounts(t *testing.T) {
	for text, forbids := range map[string]bool{
		"":                                 false,
		"{not YAML":                        false,
		heading:                            false,
		"credentialPluginPolicy: DenyAll":  false,
		heading + "---\n" + denyAll:        false,
		denyAll:                            true,
		"kind: Other\n---\n" + denyAll:     true,
		"- a list\n---\n" + denyAll:        true,
		denyAll + "aliases: []\nlater: 1 ": true,
	} {
		err := kuberc.Check(homeWith(t, text), "eksauth")
		assert.Equal(t, forbids, err != nil, text)
		assert.Equal(t, forbids, problem.Hint(err) != "", text)
	}
}

func TestTheEnvironmentChoosesTheFile(t *testing.T) {
	home := homeWith(t, denyAll)
	require.NoError(t, kuberc.Check(t.TempDir(), "eksauth"))
	t.Setenv("KUBERC", filepath.Join(home, ".kube", "kuberc"))
	require.ErrorContains(t, kuberc.Check(t.TempDir(), "eksauth"), "forbids eksauth")
	t.Setenv("KUBERC", filepath.Join(home, "gone"))
	require.ErrorContains(t, kuberc.Check(home, "eksauth"), "KUBERC")
	t.Setenv("KUBERC", "off")
	require.NoError(t, kuberc.Check(home, "eksauth"))
	t.Setenv("KUBERC", "")
	t.Setenv("KUBECTL_KUBERC", "false")
	require.NoError(t, kuberc.Check(home, "eksauth"))
}
