package provider

import (
	"os"
	"path/filepath"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePulumiAuthenticatorNeedsAPluginOfOurName(t *testing.T) {
	home := t.TempDir()
	t.Setenv("PULUMI_HOME", home)
	t.Setenv("PATH", home)
	failure := func(programFolder, authenticator string) string {
		e := kubeconfigs(t)
		_, err := e.server.Handshake(t.Context(), &pulumirpc.ProviderHandshakeRequest{ProgramDirectory: &programFolder})
		require.NoError(t, err)
		return e.preview(record{}, orchid().with(props{"authenticator": authenticator})).failures["authenticator"]
	}
	source := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(source, "PulumiPlugin.yaml"), []byte("runtime: go\n"), 0o600))
	assert.Contains(t, failure(source, "pulumi"), `set authenticator to "eksauth"`)
	assert.Empty(t, failure(source, "eksauth"))
	assert.Empty(t, failure(home, "pulumi"))

	require.NoError(t, os.MkdirAll(filepath.Join(home, "plugins", "resource-eksauth-v0.4.0"), 0o700))
	assert.Empty(t, failure(source, "pulumi"))
}
