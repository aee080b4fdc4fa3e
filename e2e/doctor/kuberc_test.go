package doctor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kuberc"
)

// The rig's kubectl is older than the policy, so the judge is client-go, to which newer ones hand it.
func TestThePluginPolicyIsJudgedAsClientGoDoes(t *testing.T) {
	bin := t.TempDir()
	program, link := filepath.Join(bin, "signer"), filepath.Join(bin, "link")
	require.NoError(t, os.WriteFile(program,
		fmt.Appendf(nil, "#!/bin/sh\necho '{\"apiVersion\": %q, \"status\": {\"token\": \"t\"}}'", authenticator.ExecV1), 0o700))
	require.NoError(t, os.Symlink(program, link))
	t.Setenv("PATH", bin)
	t.Setenv("KUBECTL_KUBERC", "")
	t.Setenv("KUBERC", filepath.Join(bin, "kuberc"))
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	verdicts := map[bool]int{}
	for _, policy := range []string{"", "AllowAll", "DenyAll", "Allowlist", "allowlist"} {
		for _, allowed := range [][]string{nil, {}, {""}, {"signer"}, {program}, {"other", "signer"}, {"other"}, {link}, {bin + "//signer"}, {"sign*"}} {
			for i, command := range []string{"signer", program, bin + "/./signer", "link"} {
				text := fmt.Sprintf("apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: %q\n", policy)
				block := &api.ExecConfig{APIVersion: authenticator.ExecV1, Command: command, InteractiveMode: api.NeverExecInteractiveMode}
				block.PluginPolicy.PolicyType = api.PolicyType(policy)
				if allowed != nil {
					block.PluginPolicy.Allowlist, text = []api.AllowlistEntry{}, text+"credentialPluginAllowlist: ["
					for _, entry := range allowed {
						block.PluginPolicy.Allowlist = append(block.PluginPolicy.Allowlist, api.AllowlistEntry{Command: entry})
						text += fmt.Sprintf("{%s: %q},", []string{"name", "command"}[i%2], entry)
					}
					text += "]"
				}
				require.NoError(t, os.WriteFile(os.Getenv("KUBERC"), []byte(text), 0o600))

				client, err := rest.HTTPClientFor(&rest.Config{Host: server.URL, ExecProvider: block})
				if err == nil {
					var response *http.Response
					if response, err = client.Get(server.URL); err == nil {
						require.NoError(t, response.Body.Close())
					}
				}
				assert.Equal(t, err == nil, kuberc.Check("", command) == nil, "%s under\n%s\nclient-go: %v", command, text, err)
				verdicts[err == nil]++
			}
		}
	}
	assert.Len(t, verdicts, 2)
}
