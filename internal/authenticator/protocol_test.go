package authenticator_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestTheAnswerIsInTheVersionAskedFor(t *testing.T) {
	const group = "client.authentication.k8s.io/"
	for info, version := range map[string]string{
		``: "v1beta1",
		`{"apiVersion":"` + group + `v1","spec":{"interactive":true}}`:   "v1",
		`{"apiVersion":"` + group + `v1beta1"}`:                          "v1beta1",
		`{"kind":"ExecCredential","apiVersion":"` + group + `v1alpha1"}`: "v1alpha1",
	} {
		request, err := authenticator.ParseExecRequest(info)
		require.NoError(t, err)
		answer := request.Answer("k8s-aws-v1.abc", time.Unix(1900000000, 0))
		want, err := json.Marshal(map[string]any{
			"kind": "ExecCredential", "apiVersion": group + version, "spec": struct{}{},
			"status": map[string]string{"token": "k8s-aws-v1.abc", "expirationTimestamp": "2030-03-17T17:46:40Z"},
		})
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(answer))
	}
	for info, cause := range map[string]string{
		`{"apiVersion":`: "is not the JSON", `[]`: "is not the JSON", `{}`: "unknown apiVersion",
		`{"apiVersion":"` + group + `v2"}`: "unknown apiVersion",
	} {
		_, err := authenticator.ParseExecRequest(info)
		require.ErrorContains(t, err, cause)
		assert.NotEmpty(t, problem.Hint(err))
	}
}
