package provider

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func regionlessKubeconfig(more props) props {
	exec := props{"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws", "args": []any{"eks", "get-token", "--cluster-name", "orchid"}}
	return props{
		"clusters": []any{props{"name": "kubernetes", "cluster": props{"server": orchidEndpoint}}},
		"contexts": []any{props{"name": "aws", "context": props{"cluster": "kubernetes", "user": "aws"}}},
		"users":    []any{props{"name": "aws", "user": props{"exec": exec}.with(more)}},
	}
}

func repairCall(t *testing.T, args props) (outcome, *engine) {
	e := newEngine(t, "repairKubeconfig", nil)
	result := e.invoke(args)
	require.NoError(t, result.err)
	return result, e
}

func TestRepairKubeconfigTakesEveryForm(t *testing.T) {
	once, err := json.Marshal(regionlessKubeconfig(nil))
	require.NoError(t, err)
	twice, err := json.Marshal(string(once))
	require.NoError(t, err)
	for _, form := range []any{regionlessKubeconfig(nil), string(once), string(twice)} {
		result, _ := repairCall(t, props{"kubeconfig": form})
		assert.True(t, json.Valid([]byte(result.text("kubeconfig"))))
		assert.Contains(t, result.text("kubeconfig"), `["--region","eu-west-1","eks","get-token","--cluster-name","orchid","--output","json"]`)
		assert.Contains(t, jsonValue(result.outputs.Get("changes")), `user "aws": added --region eu-west-1, from its cluster`)
		assert.Equal(t, []any{}, jsonValue(result.outputs.Get("warnings")))
		assert.False(t, result.outputs.HasSecrets())
	}

	const yaml = "# note\nusers:\n- name: u\n  user:\n    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: eksauth, args: [token, -i, orchid"
	result, _ := repairCall(t, props{"kubeconfig": yaml + "]}\n", "region": "us-east-1"})
	assert.Equal(t, yaml+", --region, us-east-1]}\n", result.text("kubeconfig"))
}

func TestRepairKubeconfigKeepsSecrets(t *testing.T) {
	withToken := regionlessKubeconfig(props{"token": "hunter2"})
	result, e := repairCall(t, props{"kubeconfig": withToken})
	assert.True(t, result.outputs.Get("kubeconfig").Secret())
	assert.False(t, result.outputs.Get("warnings").Secret())
	assert.Contains(t, e.warnings, `user "aws": its token is used in place of the exec block`)
	assert.NotContains(t, e.warnings, "hunter2")

	result, e = repairCall(t, props{"kubeconfig": secret(withToken)})
	for _, name := range fieldNames[repairResult]() {
		assert.True(t, result.outputs.Get(name).Secret(), name)
	}
	assert.Contains(t, e.warnings, "its warnings output says what")
}

func TestRepairKubeconfigRefusesBadArguments(t *testing.T) {
	result, _ := repairCall(t, props{"kubeconfig": " ", "region": "Ireland", "authenticator": "aws"})
	assert.Contains(t, result.failures["kubeconfig"], "missing, empty")
	assert.Contains(t, result.failures["region"], "not an AWS region")
	assert.Contains(t, result.failures["authenticator"], `"awsCli"`)

	result, _ = repairCall(t, props{"kubeconfig": regionlessKubeconfig(props{"exec": props{"command": "aws", "args": "eks get-token"}})})
	assert.Contains(t, result.failures["kubeconfig"], `line 1: users[0].user.exec.args must be a list, not text (user "aws")`)
}
