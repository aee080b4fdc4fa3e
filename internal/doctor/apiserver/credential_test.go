package apiserver_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// TestMain lets the test binary be a plugin. Its arguments are then what to print on stdout and stderr, and how to end.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "plugin" {
		m.Run()
		return
	}
	fmt.Print(os.Args[2])
	fmt.Fprint(os.Stderr, os.ExpandEnv(os.Args[3]))
	switch os.Args[4] {
	case "fails":
		os.Exit(3)
	case "hangs":
		time.Sleep(time.Hour)
	}
}

func plugin(stdout, stderr, end string) authenticator.Exec {
	return authenticator.Exec{APIVersion: authenticator.ExecV1Beta1, Command: os.Args[0], Args: []string{"plugin", stdout, stderr, end}}
}

func prints(apiVersion, status string) authenticator.Exec {
	return plugin(`{"kind": "ExecCredential", "apiVersion": "`+apiVersion+`", "status": `+status+`}`, "", "")
}

func TestThePluginGetsClientGosEnvironment(t *testing.T) {
	server := open(t, kubeconfig.Cluster{Server: "https://127.0.0.1:1"})
	block := plugin("", "$A $B $KUBERNETES_EXEC_INFO", "fails")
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
		"exit status 3":         {plugin("hunter2", "hunter2", "fails"), apiserver.Exited},
		"did not end":           {plugin("", "", "hangs"), apiserver.TimedOut},
		"printed nothing":       {plugin("", "", ""), apiserver.BadOutput},
		"not JSON":              {plugin("hunter2", "", ""), apiserver.BadOutput},
		"not an ExecCredential": {plugin(`{"token": "hunter2"}`, "", ""), apiserver.BadOutput},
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
