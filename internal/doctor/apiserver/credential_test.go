//go:build unix

package apiserver_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

func script(text string) authenticator.Exec {
	return authenticator.Exec{APIVersion: authenticator.ExecV1Beta1, Command: "/bin/sh", Args: []string{"-c", text}}
}

func prints(apiVersion, status string) authenticator.Exec {
	return script(`echo '{"kind": "ExecCredential", "apiVersion": "` + apiVersion + `", "status": ` + status + `}'`)
}

func TestThePluginGetsClientGosEnvironment(t *testing.T) {
	server := open(t, kubeconfig.Cluster{Server: "https://127.0.0.1:1"})
	block := script(`echo "$A $B $KUBERNETES_EXEC_INFO" >&2; exit 1`)
	block.ProvideClusterInfo = true
	block.Env = []authenticator.EnvVar{{Name: "B", Value: "block"}, {Name: "KUBERNETES_EXEC_INFO", Value: "pinned"}}

	_, err := server.RunPlugin(t.Context(), block, []string{"A=ours", "B=ours"})
	var failure *apiserver.PluginError
	require.ErrorAs(t, err, &failure)
	assert.Regexp(t, `^ours block \{"apiVersion":"client.authentication.k8s.io/v1beta1".*"server":"https://127.0.0.1:1".*"interactive":false`,
		string(failure.Stderr))
}

func TestPluginFaults(t *testing.T) {
	server := open(t, kubeconfig.Cluster{Server: "https://127.0.0.1:1"})
	credential, err := server.RunPlugin(t.Context(), prints(authenticator.ExecV1Beta1, `{"token": "hunter2"}`), nil)
	require.NoError(t, err)
	assert.Equal(t, apiserver.Credential{Token: "hunter2"}, credential)

	for want, c := range map[string]struct {
		block authenticator.Exec
		fault apiserver.PluginFault
	}{
		"not found":             {authenticator.Exec{Command: "no-such-eksauth-plugin"}, apiserver.NotRunnable},
		"exit status 3":         {script(`echo hunter2; echo hunter2 >&2; exit 3`), apiserver.Exited},
		"did not end":           {script(`exec /bin/sleep 30`), apiserver.TimedOut},
		"printed nothing":       {script(`true`), apiserver.BadOutput},
		"not JSON":              {script(`echo hunter2`), apiserver.BadOutput},
		"not an ExecCredential": {script(`echo '{"token": "hunter2"}'`), apiserver.BadOutput},
		"no token":              {prints(authenticator.ExecV1Beta1, `{}`), apiserver.BadOutput},
		"do not make a pair":    {prints(authenticator.ExecV1Beta1, `{"clientKeyData": "hunter2"}`), apiserver.BadOutput},
		"answered in":           {prints(authenticator.ExecV1Alpha1, `{"token": "hunter2"}`), apiserver.WrongVersion},
	} {
		limit := time.Minute
		if c.fault == apiserver.TimedOut {
			limit = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, err := server.RunPlugin(ctx, c.block, nil)
		cancel()
		var failure *apiserver.PluginError
		require.ErrorAs(t, err, &failure, want)
		assert.Equal(t, c.fault, failure.Fault, want)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
