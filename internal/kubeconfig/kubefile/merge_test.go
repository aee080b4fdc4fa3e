package kubefile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

const orchid = `apiVersion: v1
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

const mine = `# Do not lose this.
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

func parse(t *testing.T, text string) *kubeconfig.Document {
	t.Helper()
	doc, err := kubeconfig.ParseDocument([]byte(text))
	require.NoError(t, err, text)
	return doc
}

func textOf(t *testing.T, doc *kubeconfig.Document) string {
	t.Helper()
	data, err := doc.Bytes()
	require.NoError(t, err)
	return string(data)
}

func merged(t *testing.T, file, entries string) (text string, notes []string) {
	t.Helper()
	doc := parse(t, file)
	notes = Merge(doc, parse(t, entries))
	return textOf(t, doc), notes
}

// swap replaces text that must be there.
func swap(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, text, pairs[i])
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

func TestMergeIntoAnEmptyFile(t *testing.T) {
	for _, file := range []string{"", "apiVersion: v1\nkind: Config\nclusters: null\ncontexts: []\nusers:\n"} {
		text, notes := merged(t, file, orchid)
		assert.Equal(t, orchid, text)
		assert.Empty(t, notes)
	}
}

func TestMergeOnlyAddsLinesAndOnlyOnce(t *testing.T) {
	text, _ := merged(t, mine, orchid)
	rest := text
	for line := range strings.Lines(mine) {
		var found bool
		_, rest, found = strings.Cut(rest, line)
		require.True(t, found, "lost %q", line)
	}
	assert.Equal(t, strings.Count(mine+orchid, "\n")-5, strings.Count(text, "\n"))
	again, _ := merged(t, text, orchid)
	assert.Equal(t, text, again)
}

func TestMergeKeepsWhatWasAddedByHand(t *testing.T) {
	file := swap(t, orchid,
		"Q0E=\n", "T0xE # rotated\n    proxy-url: socks5://localhost:1080\n",
		"    user: orchid\n", "    user: orchid\n    namespace: apps\n",
		"    exec:\n", "    as: admin\n    exec:\n      env:\n      - {name: HTTPS_PROXY, value: p}\n      - {name: AWS_CA_BUNDLE, value: f}\n      interactiveMode: Never\n      provideClusterInfo: false\n")
	text, notes := merged(t, file, orchid)
	assert.Equal(t, swap(t, file, "T0xE", "Q0E="), text)
	assert.Empty(t, notes)
}

func TestMergeRemovesWhatWouldFightTheNewSettingsAndSaysSo(t *testing.T) {
	file := swap(t, orchid,
		"orchid.example.com\n", "localhost:8443\n    tls-server-name: old\n    insecure-skip-tls-verify: true\n",
		"    exec:\n", "    token: hunter2\n    exec:\n      env:\n      - {name: AWS_PROFILE, value: old}\n      - {name: AWS_CONFIG_FILE, value: f}\n")
	text, notes := merged(t, file, orchid)
	assert.Equal(t, orchid, text)
	assert.Equal(t, []string{
		`cluster "orchid": removed tls-server-name, which does not go with the new settings`,
		`cluster "orchid": removed insecure-skip-tls-verify, which does not go with the new settings`,
		`cluster "orchid": replaced the server https://localhost:8443 with https://orchid.example.com`,
		`user "orchid": removed AWS_CONFIG_FILE from env, which does not go with the new settings`,
		`user "orchid": removed token, which does not go with the new settings`,
		`user "orchid": now signs with the default credentials; it used profile "old"`,
	}, notes)
}

func TestMergeNamesTheScriptOrWrapperThatItReplaces(t *testing.T) {
	const block = "command: eksauth\n      args:\n"
	for words, want := range map[string]string{
		"/opt/team/login.sh":               "`/opt/team/login.sh token --cluster-name orchid`",
		"aws-vault exec ops -- eksauth":    "`aws-vault exec ops -- eksauth`",
		"/opt/old/eksauth":                 "`/opt/old/eksauth`",
		"login --token hunter2 -- eksauth": "`login --token ",
	} {
		command, args, _ := strings.Cut(words, " ")
		custom := "command: " + command + "\n      args:\n"
		for arg := range strings.FieldsSeq(args) {
			custom += "      - " + arg + "\n"
		}
		file := swap(t, orchid, block, custom)
		// The context may lose it by moving to another user, too.
		for _, entries := range []string{orchid, swap(t, orchid, "user: orchid", "user: new", "orchid\n  user:", "new\n  user:")} {
			_, notes := merged(t, file, entries)
			require.NotEmpty(t, notes, words)
			assert.Contains(t, notes[0], "no longer signs in through "+want)
			assert.NotContains(t, notes[0], "hunter2")
		}
	}
}
