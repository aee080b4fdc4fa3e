package merge

import (
	"strings"
	"testing"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/sample"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func merged(t *testing.T, file, entries string) (text string, notes []string) {
	t.Helper()
	doc := sample.Parse(t, file)
	notes = into(doc, sample.Parse(t, entries))
	return sample.TextOf(t, doc), notes
}

func TestMergeIntoAnEmptyFile(t *testing.T) {
	for _, file := range []string{"", "apiVersion: v1\nkind: Config\nclusters: null\ncontexts: []\nusers:\n"} {
		text, notes := merged(t, file, sample.Orchid)
		assert.Equal(t, sample.Orchid, text)
		assert.Empty(t, notes)
	}
}

func TestMergeOnlyAddsLinesAndOnlyOnce(t *testing.T) {
	text, _ := merged(t, sample.Mine, sample.Orchid)
	rest := text
	for line := range strings.Lines(sample.Mine) {
		var found bool
		_, rest, found = strings.Cut(rest, line)
		require.True(t, found, "lost %q", line)
	}
	assert.Equal(t, strings.Count(sample.Mine+sample.Orchid, "\n")-5, strings.Count(text, "\n"))
	again, _ := merged(t, text, sample.Orchid)
	assert.Equal(t, text, again)
}

func TestMergeKeepsWhatWasAddedByHand(t *testing.T) {
	file := sample.Swap(t, sample.Orchid,
		"Q0E=\n", "T0xE # rotated\n    proxy-url: socks5://localhost:1080\n",
		"    user: orchid\n", "    user: orchid\n    namespace: apps\n",
		"    exec:\n", "    as: admin\n    exec:\n      env:\n      - {name: HTTPS_PROXY, value: p}\n      - {name: AWS_CA_BUNDLE, value: f}\n      interactiveMode: Never\n      provideClusterInfo: false\n")
	text, notes := merged(t, file, sample.Orchid)
	assert.Equal(t, sample.Swap(t, file, "T0xE", "Q0E="), text)
	assert.Empty(t, notes)
}

func TestMergeRemovesWhatWouldFightTheNewSettingsAndSaysSo(t *testing.T) {
	file := sample.Swap(t, sample.Orchid,
		"orchid.example.com\n", "localhost:8443\n    tls-server-name: old\n    insecure-skip-tls-verify: true\n",
		"    exec:\n", "    token: hunter2\n    exec:\n      env:\n      - {name: AWS_PROFILE, value: old}\n      - {name: AWS_CONFIG_FILE, value: f}\n")
	text, notes := merged(t, file, sample.Orchid)
	assert.Equal(t, sample.Orchid, text)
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
		"/opt/team/login.sh":            "`/opt/team/login.sh`",
		"aws-vault exec ops -- eksauth": "`aws-vault`",
		"/opt/old/eksauth":              "`/opt/old/eksauth`",
		"login -p hunter2 -- eksauth":   "`login`",
	} {
		command, args, _ := strings.Cut(words, " ")
		custom := "command: " + command + "\n      args:\n"
		for arg := range strings.FieldsSeq(args) {
			custom += "      - " + arg + "\n"
		}
		file := sample.Swap(t, sample.Orchid, block, custom)
		// The context may lose it by moving to another user, too.
		for _, entries := range []string{sample.Orchid, sample.Swap(t, sample.Orchid, "user: orchid", "user: new", "orchid\n  user:", "new\n  user:")} {
			_, notes := merged(t, file, entries)
			require.NotEmpty(t, notes, words)
			assert.Contains(t, notes[0], "no longer signs in through "+want)
			assert.NotContains(t, notes[0], "hunter2")
		}
	}
}
