package kubeconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestParseDocumentTakesWhatKubectlTakes(t *testing.T) {
	for _, text := range []string{
		"", "# nothing yet\n", "{}", "null", "clusters: null\nusers:\ncontexts: []\n",
		"users:\n- name: a\n  user: {}\n", "users:\n- name: a\n  user:\n", "users:\n- name: 12\ncurrent-context: x",
	} {
		_, err := ParseDocument([]byte(text))
		assert.NoError(t, err, text)
	}
}

func TestParseDocumentNamesTheLineAndTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"hunter2":                                       "line 1: the document must be a mapping, not text",
		"apiVersion: v1\nkind: Secret\n":                "line 2: kind must be Config",
		`{"password": "hunter2"}`:                       "line 1: the document has none of a kubeconfig's keys, such as clusters or users",
		"users: {a: hunter2}":                           "line 1: users must be a list, not a mapping",
		"users:\n- hunter2":                             "line 2: users[0] must be a mapping, not text",
		"users:\n- name: a\n  user: hunter2\n":          "line 3: users[0].user must be a mapping, not text",
		"users:\n- {name: a}\n- {name: a}\n":            "line 3: users[1] has the same name as the entry at line 2, which kubectl refuses",
		"clusters:\n- cluster:\n    server: https://0A": "line 2: clusters[0] has no name",
		"clusters:\n- name: a\n  cluster:\n    certificate-authority-data: LS0t": "line 2: clusters[0] ends the file and has no server, so the file looks cut off",
		"contexts:\n- name: a\n  context:\n    cluster: orc":                     "line 2: contexts[0] ends the file and has no user, so the file looks cut off",
		"users:\n- name: a\n  user:\n    client-key-data: hunter2":               "line 2: users[0] ends the file and has no whole client-key-data, so the file looks cut off",
		"users:\n- name: orc":                                "line 2: users[0] ends the file and has no user, so the file looks cut off",
		"users:\n- name: a\n  user:\n    exec:\n      args:": "line 2: users[0] ends the file and has no exec command, so the file looks cut off",
	} {
		_, err := ParseDocument([]byte(text))
		require.EqualError(t, err, want)
		assert.NotEmpty(t, problem.Hint(err))
	}
}
