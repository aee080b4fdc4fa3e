package doctor_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPluginIsToldWhatKubectlTellsIt(t *testing.T) {
	p := newPatient(t)
	p.Install("kubectl")
	p.script("sign-in", `printf %s "$KUBERNETES_EXEC_INFO" > "$HOME/told"; exit 1`)
	p.WriteFile(".kube/config", `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster:
    server: `+orchid.Endpoint+`
    certificate-authority-data: `+orchid.CA.Base64()+`
    extensions:
    - name: client.authentication.k8s.io/exec
      extension: {retries: 3, fips: false, legacy: on, mode: 0644, ratio: 1.50, account: "012", tags: [1, "2", ~]}
users:
- name: u
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1, command: sign-in, interactiveMode: Never, provideClusterInfo: true}
`)
	told := func(program string, args ...string) string {
		path := filepath.Join(p.Home, "told")
		require.NoError(t, os.RemoveAll(path))
		p.Try(program, args...)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	assert.JSONEq(t, told("kubectl", "get", "--raw", "/api"), told("eksauth", "doctor"))
}
