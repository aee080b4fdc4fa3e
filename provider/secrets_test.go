package provider

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	eksauth "github.com/pulumieksauth/pulumi-eksauth"
)

// marker is in every part of a planted secret. No quoting, escaping or change of case hides it from a search.
const marker = "zq7planted"

// plainText returns all of a value that is not marked secret.
func plainText(value property.Value) string {
	var text strings.Builder
	switch {
	case value.Secret():
	case value.IsString():
		return value.AsString()
	case value.IsArray():
		for _, item := range value.AsArray().All {
			fmt.Fprintln(&text, plainText(item))
		}
	case value.IsMap():
		for key, item := range value.AsMap().All {
			fmt.Fprintln(&text, key, plainText(item))
		}
	}
	return text.String()
}

// shown returns what a user could see of an outcome without asking for secrets.
func (e *engine) shown(result outcome) string {
	return strings.ToLower(fmt.Sprintln(e.warnings, e.infos, e.printed, e.statuses, result.failures, result.err, result.id, result.diff,
		plainText(toValue(result.inputs)), plainText(toValue(result.outputs))))
}

// anyText returns text of some awkward shape, with the marker on both sides of what makes it so.
func anyText(m mangler) string {
	return marker + oneOf(m, "", "", "", "X", "\n", "\r\n", " ", "'", `"`, `\`, "%zz", "$(", "é", "\t", "&", "=", "/", ": ") + marker + fmt.Sprint(m.IntN(100))
}

// declaredSecret returns a value, fit for the input or not, that the program marks secret.
func declaredSecret(m mangler, name string) property.Value {
	text := anyText(m)
	fitting := map[string]any{
		"clusterName": oneOf(m, text, orchidARN+text), "region": "eu-" + marker + "-1", "roleArn": deployerRole + text, "lookupRoleArn": deployerRole + text,
		"endpoint": "https://" + text + ".example.com", "connectVia": text + ":8443", "proxyUrl": "http://" + text + ":3128", "command": "/opt/" + text,
		"wrapper": []any{oneOf(m, "/bin/sh", text), text}, "env": props{"A": text}, "sessionTags": props{"team": text},
		"path":       oneOf(m, "~/file/", "~/", "./file/", "file/") + text,
		"kubeconfig": fmt.Sprintf("{current-context: %[1]q, contexts: [{name: %[1]q, context: {cluster: %[1]q, user: %[1]q}}], users: [{name: %[1]q, user: {exec: {command: aws, args: [eks, get-token, --%[2]s]}}}]}", text, marker),
	}
	if value, ok := fitting[name]; ok && m.IntN(4) > 0 {
		return secret(value)
	}
	return secret(oneOf[any](m, text, text, text, text, []any{text}, props{"data": text}))
}

// undeclaredSecret returns an input with a credential in it that the program does not mark.
func undeclaredSecret(m mangler) props {
	text, word := anyText(m), marker+fmt.Sprint(m.IntN(100))
	variable := oneOf(m, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_VAULT_FILE_PASSPHRASE", "VAULT_TOKEN")
	return oneOf(m,
		props{"env": props{variable: text}},
		props{"env": props{"HTTPS_PROXY": "http://me:" + word + "@127.0.0.1:1"}},
		props{"wrapper": []any{"/usr/bin/env", variable + "=" + text}},
		props{"wrapper": []any{"/bin/sh", oneOf(m, "--token", "--client-secret"), text}},
		props{"wrapper": []any{"/bin/sh", "-c", "export " + variable + "=" + word + `; exec "$@"`, "sh"}},
		props{oneOf(m, "proxyUrl", "endpoint", "connectVia"): oneOf(m, "http", "https", "ftp") + "://me:" + word + "@127.0.0.1:1"},
		props{caData: "-----BEGIN PRIVATE KEY-----\n" + word + "\n-----END PRIVATE KEY-----\n"},
	)
}

func TestAPlantedSecretIsInNoOutput(t *testing.T) {
	awsWithOrchid(t)
	t.Chdir(os.Getenv("HOME"))
	require.NoError(t, os.WriteFile("file", nil, 0o600)) // No path under it can be written.
	talkative := newFakeProgram(t, "aws", behaviour{Stderr: "cannot use $* $A $AWS_SESSION_TOKEN $VAULT_TOKEN $HTTPS_PROXY\n", ExitCode: 1})
	document := props{"kubeconfig": kubeconfigs(t).up(record{}, orchid()).text("kubeconfig"), "path": filepath.Join(t.TempDir(), "config")}
	signer := props{"authenticator": "eksauth", "roleArn": deployerRole, "region": "eu-west-1", "command": talkative.path}
	valid := map[string][]props{
		"Kubeconfig":     {orchid().with(signer), orchid().with(signer).with(props{"checkSignIn": true}), {"clusterName": orchidARN}},
		"KubeconfigFile": {document}, "repairKubeconfig": {document.with(props{"path": nil})},
		"getKubeconfig": {orchid().with(signer), lookedUp().with(inUse)}, "getToken": {lookedUp(), lookedUp().with(props{"roleArn": deployerRole})}, "getClusterInfo": {lookedUp()},
	}
	objects := schemaObjects(t, eksauth.Schema)
	m := mangler{Rand: rand.New(rand.NewPCG(10, 1))}
	hidden := 0
	for round := range 1000 {
		name := oneOf(m, append(slices.Sorted(maps.Keys(valid)), "Kubeconfig", "Kubeconfig")...)
		input := oneOf(m, slices.Sorted(maps.Keys(objects[name+" inputs"].Properties))...)
		base := oneOf(m, valid[name]...)
		given := base.with(props{input: declaredSecret(m, input)})
		if strings.HasSuffix(name, "Kubeconfig") && name != "repairKubeconfig" && m.IntN(3) == 0 {
			given = base.with(undeclaredSecret(m))
		}

		e := newEngine(t, name, nil)
		var shown string
		if strings.HasPrefix(name, "Kubeconfig") {
			created := e.try(record{}, given)
			shown = e.shown(created)
			if created.id != "" {
				refreshed, err := e.refresh(created.record)
				shown += e.shown(outcome{record: refreshed, err: err}) + e.shown(e.preview(created.record, base)) +
					e.shown(outcome{err: e.destroy(created.record)})
			}
		} else {
			shown = e.shown(e.invoke(given))
		}
		assert.NotContains(t, shown, marker, "round %d: %s of %#v", round, name, jsonValue(toValue(given)))
		hidden += min(1, strings.Count(shown, "[secret]"))
	}
	assert.Greater(t, hidden, 50, "the secrets must reach messages")
}

func TestASecretPathStaysOutOfErrors(t *testing.T) {
	awsWithOrchid(t)
	home := os.Getenv("HOME")
	require.NoError(t, os.WriteFile(filepath.Join(home, marker), nil, 0o600))
	document := kubeconfigs(t).up(record{}, orchid()).text("kubeconfig")
	for _, path := range []string{"~/" + marker + "/config", "~/" + marker + "//a/../b", home + "/" + marker + "/config"} {
		e := newEngine(t, "KubeconfigFile", nil)
		result := e.try(record{}, props{"kubeconfig": document, "path": secret(path)})
		require.ErrorContains(t, result.err, "[secret]")
		assert.NotContains(t, e.shown(result), marker)
	}
}
