// Package sample has the kubeconfigs and helpers that the tests of several packages share.
package sample

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Orchid is a kubeconfig as eksauth writes one.
const Orchid = `apiVersion: v1
kind: Config
clusters:
- name: orchid
  cluster:
    server: https://orchid.example.com
    certificate-authority-data: Q0E=
contexts:
- name: orchid
  context:
    cluster: orchid
    user: orchid
users:
- name: orchid
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: eksauth
      args:
      - token
      - --cluster-name
      - orchid
`

// Mine is a user's own file, with comments, flow style and a key that kubectl does not know.
const Mine = `# Do not lose this.
apiVersion: v1
clusters:
- cluster: {server: "https://127.0.0.1:6443"}   # laptop
  name: kind
contexts:
- context: {cluster: kind, user: kind}
  name: kind
current-context: kind
x-unknown: [1, 2]
users:
- name: kind
  user:
    token: 'abc'
`

// Parse reads a kubeconfig that must be valid.
func Parse(t *testing.T, text string) *kubeconfig.Document {
	t.Helper()
	doc, err := kubeconfig.ParseDocument([]byte(text))
	require.NoError(t, err, text)
	return doc
}

// TextOf returns a document as it would be saved.
func TextOf(t *testing.T, doc *kubeconfig.Document) string {
	t.Helper()
	data, err := doc.Bytes()
	require.NoError(t, err)
	return string(data)
}

// Swap replaces text that must be there.
func Swap(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, text, pairs[i])
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

// SetList makes a home folder that holds the files, and puts the names in KUBECONFIG.
func SetList(t *testing.T, files map[string]string, names ...string) (home string) {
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
