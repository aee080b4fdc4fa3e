package stack_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

// resourceState returns what an exported state holds for the resource of a name.
func resourceState(t *testing.T, export, name string) apitype.ResourceV3 {
	t.Helper()
	return findResource(t, export, func(resource apitype.ResourceV3) bool { return resource.URN.Name() == name })
}

func findResource(t *testing.T, export string, matches func(apitype.ResourceV3) bool) apitype.ResourceV3 {
	t.Helper()
	var state struct{ Deployment apitype.DeploymentV3 }
	require.NoError(t, json.Unmarshal([]byte(export), &state))
	i := slices.IndexFunc(state.Deployment.Resources, matches)
	require.NotEqual(t, -1, i, "the state has no such resource")
	return state.Deployment.Resources[i]
}

// The program marks only the name as secret. The rest is for the provider to notice.
func TestAPlantedSecretShowsNowhere(t *testing.T) {
	t.Parallel()
	own := rig.StartAWS(t)
	keys := own.AddUser(awstest.User{Name: "provider"})
	record := orchid.Record()
	record.Name = "PLANTED-name"
	own.PutCluster(record)
	world := rig.NewWorld(t, own)
	world.DropKeys()

	proxy, name, inUse := "http://me:PLANTED-1@127.0.0.1:1", record.Name, false
	stack := world.GoStack("secrets", func(ctx *pulumi.Context) error {
		provider, err := eksauth.NewProvider(ctx, "keys", &eksauth.ProviderArgs{
			AccessKey: pulumi.String(keys.AccessKeyID), SecretKey: pulumi.String(keys.SecretAccessKey), Region: pulumi.String("eu-west-1"),
		})
		if err != nil {
			return err
		}
		secretName := pulumi.ToSecret(name).(pulumi.StringOutput)
		ctx.Export("token", eksauth.GetTokenOutput(ctx, eksauth.GetTokenOutputArgs{ClusterName: pulumi.String("orchid")}, pulumi.Provider(provider)).Token())
		given := eksauth.LookupKubeconfigOutputArgs{
			ClusterName: pulumi.String("orchid"), Endpoint: pulumi.String(orchid.Endpoint), SystemTrust: pulumi.Bool(true),
			Env: pulumi.StringMap{"AWS_SESSION_TOKEN": pulumi.String("PLANTED-2")},
		}
		ctx.Export("function", eksauth.LookupKubeconfigOutput(ctx, given, pulumi.Provider(provider)).Kubeconfig())
		for resource, args := range map[string]*eksauth.KubeconfigArgs{
			"looked-up": {ClusterName: secretName},
			"given": {
				ClusterName: given.ClusterName, Endpoint: given.Endpoint, SystemTrust: given.SystemTrust, Env: given.Env,
				ProxyUrl: pulumi.String(proxy), ClusterIdentifierInUse: pulumi.Bool(inUse),
			},
		} {
			kc, err := eksauth.NewKubeconfig(ctx, resource, args, pulumi.Provider(provider))
			if err != nil {
				return err
			}
			ctx.Export(resource, kc.Kubeconfig)
			ctx.Export(resource+"-exec", kc.Exec)
		}
		return nil
	})

	var shown strings.Builder
	run := func(operation string, wantSuccess bool) string {
		result := stack.Try(operation, "-v=9", "--logflow", "--logtostderr")
		require.Equal(t, wantSuccess, result.ExitCode == 0, "%s", result.Stdout)
		// Stderr is the engine's own log, which prints plain inputs before any provider can mark them.
		// What the plugin logs reaches the diagnostics.
		fmt.Fprintln(&shown, result.Stdout, result.Diagnostics, stack.Export())
		return fmt.Sprint(result.Diagnostics)
	}
	run("preview", true)
	run("up", true)
	outputs := stack.Outputs()
	assert.Contains(t, outputs["given"], "PLANTED-1")
	assert.Contains(t, outputs["function"], "PLANTED-2")
	identity, err := own.Verify("orchid", "eu-west-1", outputs["token"].(string))
	require.NoError(t, err)
	assert.Equal(t, keys.ARN, identity.ARN)

	proxy = "http://me:PLANTED-3@127.0.0.1:1"
	assert.Contains(t, run("up", false), entryRefusal)
	inUse = true
	assert.Contains(t, run("up", true), postponedWarning)
	run("up", true)
	assert.Contains(t, stack.Outputs()["given"], "PLANTED-3")
	proxy = "ftp://me:PLANTED-4@127.0.0.1:1"
	assert.Contains(t, run("up", false), "proxyUrl is not an http")
	proxy, name = "http://127.0.0.1:1", "PLANTED-missing"
	assert.Contains(t, run("up", false), "[secret]")

	for line := range strings.Lines(shown.String()) {
		for _, planted := range []string{"PLANTED", keys.SecretAccessKey, "k8s-aws-v1."} {
			assert.NotContains(t, line, planted)
		}
	}
}
