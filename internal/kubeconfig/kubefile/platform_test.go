package kubefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheHomeFolderOnWindows(t *testing.T) {
	root := t.TempDir()
	for _, folder := range []string{"kube1/.kube/config", "kube2/.kube/config", "plain1", "plain2"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
	}
	require.NoError(t, os.Mkdir(filepath.Join(root, "readonly"), 0o500))
	at := func(name string) string {
		if name == "-" {
			return ""
		}
		return filepath.Join(root, name)
	}
	// Each row is HOME, HOMEDRIVE with HOMEPATH, USERPROFILE, and the one that kubectl takes.
	for _, row := range []string{
		"kube1 kube2 kube2 kube1", "plain1 kube1 kube2 kube1", "plain1 plain2 kube1 kube1",
		"plain1 plain2 plain2 plain1", "- plain1 plain2 plain2", "readonly plain1 absent plain1",
		"absent readonly - readonly", "- absent1 absent2 absent2", "- - - -",
	} {
		// Wine shows every folder as writable.
		if strings.Contains(row, "readonly") && stat(t, at("readonly")).Mode()&0o200 != 0 {
			continue
		}
		names := strings.Fields(row)
		t.Setenv("HOME", at(names[0]))
		t.Setenv("HOMEDRIVE", root)
		t.Setenv("HOMEPATH", strings.TrimPrefix(at(names[1]), root))
		t.Setenv("USERPROFILE", at(names[2]))
		assert.Equal(t, at(names[3]), homeOn("windows"), row)
		assert.Equal(t, at(names[0]), homeOn("linux"), row)
	}
}
