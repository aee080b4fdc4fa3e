package kubeconfig_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/sample"
)

// rewrite saves old, and has Rewrite replace one part of it.
func rewrite(t *testing.T, old, part, replacement string) (path string, notes []string, err error) {
	require.Contains(t, old, part)
	path = filepath.Join(os.Getenv("HOME"), "config")
	require.NoError(t, os.WriteFile(path, []byte(old), 0o600))
	notes, err = kubeconfig.Rewrite(t.Context(), path, func([]byte) ([]byte, error) {
		return []byte(strings.Replace(old, part, replacement, 1)), nil
	})
	return path, notes, err
}

func isolateHome(t *testing.T) (home string) {
	home = sample.SetList(t, nil)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("AppData", filepath.Join(home, "AppData"))
	return home
}

func TestAWriteThatRemovesACredentialKeepsACopy(t *testing.T) {
	isolateHome(t)
	for user, isCredential := range map[string]bool{
		"client-key-data: hunter2":   true,
		"password: hunter2":          true,
		"token: hunter2":             true,
		"# old password: hunter2":    true,
		"proxy-url: a://b:hunter2@c": true,
		"auth-provider: {name: oidc, config: {refresh: hunter2}}":                             true,
		"exec: {command: aws, env: [{name: AWS_SECRET_ACCESS_KEY, value: hunter2}]}":          true,
		"exec: {command: team-login, args: [-p, hunter2]}":                                    true,
		"exec: {command: vault, args: [hunter2, --, aws, eks, get-token, --cluster-name, a]}": true,
		"exec: {command: aws, args: [eks, get-token, --cluster-name, hunter2]}":               false,
		"token: k8s-aws-v1.hunter2":                                                           false,
		"client-key: /keys/hunter2":                                                           false,
		"as: hunter2\n    password: stays":                                                    false,
	} {
		for _, end := range []string{"\n", ""} {
			old := "users:\n- name: me\n  user:\n    " + user + end
			_, notes, err := rewrite(t, old, "hunter2", "hunter22")
			require.NoError(t, err)
			if !isCredential {
				assert.Empty(t, notes, user)
				continue
			}
			require.Len(t, notes, 1, user)
			assert.NotContains(t, notes[0], "hunter2")
			_, copyPath, _ := strings.Cut(notes[0], " is kept in ")
			kept, err := os.ReadFile(copyPath)
			require.NoError(t, err)
			assert.Equal(t, old, string(kept))
			if info, err := os.Stat(copyPath); assert.NoError(t, err) && runtime.GOOS != "windows" {
				assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
			}
		}
	}
}

func TestACredentialStaysIfNoCopyCanBeKept(t *testing.T) {
	isolateHome(t)
	folder, err := os.UserConfigDir()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "eksauth"), []byte("a file in the folder's place"), 0o600))
	const old = `{"current-context": "a", "users": [{"name": "me", "user": {"password": "hunter2"}}]}`
	path, _, err := rewrite(t, old, `"password": "hunter2"`, "")
	require.ErrorContains(t, err, "a copy cannot be kept")
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, old, string(saved))

	_, notes, err := rewrite(t, old, `"a"`, `"b"`)
	require.NoError(t, err)
	assert.Empty(t, notes)
}
