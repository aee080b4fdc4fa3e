package kubeconfig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// What loads and what does not is held to client-go in e2e/reader. These tests are about the words.

// refusals are files with no outline to edit.
func refusals() map[string]string {
	return map[string]string{
		"hunter2":                              "line 1: the document must be a mapping, not text",
		"apiVersion: v1\nkind: Secret\n":       "line 2: kind must be Config",
		"apiVersion: v2\nname: chart\n":        "line 1: apiVersion must be v1 at the top of a kubeconfig",
		"users: {a: hunter2}":                  "line 1: users must be a list, not a mapping",
		"users:\n- hunter2":                    "line 2: users[0] must be a mapping, not text",
		"users:\n- name: a\n  user: hunter2\n": "line 3: users[0].user must be a mapping, not text",
		"users:\n- {name: a}\n- {name: a}\n":   "line 3: users[1] has the same name as the entry at line 2, which kubectl refuses",
		"users:\n- user: {}\n- user: {}\n":     "line 3: users[1] has no name, like the entry at line 2, and kubectl refuses two such",
	}
}

// faulty are files that can be edited, though kubectl cannot load them.
func faulty() map[string]string {
	return map[string]string{
		"users: []\napiVersion: client.authentication.k8s.io/v1beta1\n":              "line 2: apiVersion must be v1 at the top of a kubeconfig",
		"users: []\nKind: config\n":                                                  "line 2: Kind must be Config, with one capital letter and nothing around it",
		"preferences: [hunter2]\n":                                                   "line 1: preferences must be a mapping, not a list",
		"contexts:\n- name: a\n  context:\n    namespace: 2031\n":                    `line 4: contexts[0].context.namespace must be text, not a number (context "a")`,
		"clusters:\n- name: a\n  cluster: {certificate-authority-data: hunter2}\n":   `line 3: clusters[0].cluster.certificate-authority-data is not base64 (cluster "a")`,
		"clusters:\n- name: a\n  cluster: {insecure-skip-tls-verify: 'true'}\n":      `line 3: clusters[0].cluster.insecure-skip-tls-verify must be true or false, not text (cluster "a")`,
		"users:\n- name: a\n  user: {auth-provider: {config: {expiry: 1}}}\n":        `line 3: users[0].user.auth-provider.config.expiry must be text, not a number (user "a")`,
		"extensions:\n- {name: a, extension: hunter2}\n- {name: a, extension: {}}\n": "line 3: extensions[1] has the same name as the entry at line 2, which kubectl refuses",
	}
}

// odd are files that kubectl loads, each with its warning.
func odd() map[string]string {
	return map[string]string{
		"": "", "# nothing yet\n": "", "{}": "", "null": "", "clusters: null\nusers:\ncontexts: []\n": "",
		"users:\n- name: a\n": "", "users:\n- name: a\n  user: {client-key-data: [1, 2]}\n": "",
		"kind: Config\nkind: Config\n":                       "line 2: repeats the key kind of line 1",
		`{"password": "hunter2"}`:                            "line 1: the document has none of a kubeconfig's keys",
		"clusters:\n- cluster:\n    server: https://0A\n":    "line 2: clusters[0] has no name",
		"contexts:\n- name: a\n  context:\n    cluster: orc": "line 2: contexts[0] ends the file and has no user, so the file looks cut off",
		"users:\n- name: orc":                                "line 2: users[0] ends the file and has no user, so the file looks cut off",
		"users:\n- name: a\n  user:\n    exec:\n      args:": "line 2: users[0] ends the file and has no exec command, so the file looks cut off",
	}
}

func TestWhatKubectlCannotLoadFailsAtItsLine(t *testing.T) {
	for editable, cases := range map[bool]map[string]string{false: refusals(), true: faulty()} {
		for text, want := range cases {
			file, err := Load("config", []byte(text))
			require.EqualError(t, err, "config: "+want)
			assert.NotEmpty(t, problem.Hint(err))
			if assert.Equal(t, editable, file.Document != nil, text) && editable {
				assert.Contains(t, file.Document.Faults()[0].Note(), "kubectl cannot load this file: "+want)
			}
		}
	}
}

func TestWhatKubectlLoadsIsAtMostAWarning(t *testing.T) {
	for text, want := range odd() {
		file, err := Load("config", []byte(text))
		require.NoError(t, err, text)
		if want == "" {
			assert.Empty(t, file.Warnings(), text)
		} else if assert.Len(t, file.Warnings(), 1, text) {
			assert.ErrorContains(t, file.Warnings()[0], "config: "+want)
		}
	}
}

func TestTheFirstFileToDefineANameWins(t *testing.T) {
	var list List
	for i, text := range []string{
		"contexts:\n- name: c\n  context: {cluster: k, user: u}\nusers:\n- name: u\n  user: {token: first}\n",
		"current-context: c\nclusters:\n- name: k\n  cluster: {server: s}\nusers:\n- name: u\n  user: {token: second, as: root}\n" +
			"contexts:\n- name: c\n- name: lost\n  context:\n    cluster: k\n    user: gone\n",
		"current-context: lost\n",
	} {
		file, err := Load(fmt.Sprint("file", i), []byte(text))
		require.NoError(t, err)
		list = append(list, file)
	}
	got, err := list.Resolve("")
	require.NoError(t, err)
	assert.Equal(t, []string{"file0", "file1", "file0"}, []string{got.Context.Path, got.Cluster.Path, got.User.Path})
	assert.Equal(t, User{Token: "first"}, got.User.Value)
	assert.Equal(t, []string{"c", "lost"}, list.ContextNames())

	_, err = list.Resolve("lost")
	require.ErrorIs(t, err, ErrNoEntry)
	require.EqualError(t, err, `file1: line 13: the context "lost" names the user "gone", which has no entry`)
	_, err = list.Resolve("other")
	require.ErrorIs(t, err, ErrNoContext)
}

// FuzzLoad reads any bytes. An error must name a line or a limit, and adding an entry must leave every other as it was.
func FuzzLoad(f *testing.F) {
	for _, cases := range []map[string]string{refusals(), faulty(), odd()} {
		for text := range cases {
			f.Add([]byte(text))
		}
	}
	f.Add([]byte("current-context: c\ncontexts:\n- name: c\n  context: &c {cluster: k, user: u}\nclusters:\n- {name: k, cluster: {<<: *c, server: !!binary cw==}}\n" +
		"users:\n# a\n- name: u\n  user:\n    exec:\n      command: aws\n      env: [{name: A, value: b}]\n      installHint: |\n        text"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Load("", data)
		if err != nil && !strings.HasPrefix(err.Error(), "line ") {
			require.ErrorIs(t, err, yamledit.ErrLimit)
		}
		doc := file.Document
		if doc == nil || doc.Entry(Users, "added") != nil {
			return
		}
		_, _ = List{file}.Resolve("")
		_ = doc.Warnings()
		doc.EnsureBody(Users, "added").Set("token", yamledit.NewString("t"))
		edited, editErr := doc.Bytes()
		if editErr != nil {
			return
		}
		again, errAgain := Load("", edited)
		require.Equal(t, err == nil, errAgain == nil, "%v, then %v", err, errAgain)
		before, _ := file.Document.Config()
		after, _ := again.Document.Config()
		require.Equal(t, before.Clusters, after.Clusters)
		require.Equal(t, before.Contexts, after.Contexts)
		require.ElementsMatch(t, before.Users, after.Users)
	})
}
