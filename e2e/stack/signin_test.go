package stack_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

func TestCheckSignInStopsThePreview(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "aws", "eksauth")
	units := map[string]unit{}
	for _, authenticator := range []string{"awsCli", "eksauth", "pulumi"} {
		units[authenticator] = unit{inputs: given(orchid).with(inputs{"authenticator": authenticator, "checkSignIn": true, "profile": "ops"})}
	}
	world.WriteFile(".aws/credentials", "[ops]\n"+aws.Developer.INI())
	stack := kubeconfigStack(world, units)
	stack.Up()

	// The profile now rests on an SSO login, and there is none.
	world.WriteFile(".aws/credentials", "")
	world.WriteFile(".aws/config", "[profile ops]\nsso_session = corp\nsso_account_id = 111122223333\nsso_role_name = admin\n"+
		"[sso-session corp]\nsso_start_url = https://corp.awsapps.com/start\nsso_region = eu-west-1\n")
	units["a look-up"] = unit{inputs: inputs{"clusterName": "orchid", "region": "eu-west-1", "checkSignIn": true, "profile": "ops"}}
	preview := stack.Try("preview")
	assert.NotZero(t, preview.ExitCode)
	failed := 0
	for _, diagnostic := range preview.Diagnostics {
		if diagnostic.Severity == "error" && diagnostic.URN != "" {
			failed++
			assert.Regexp(t, `(?s)checkSignIn.*login --(profile ops|sso-session corp)`, diagnostic.Message)
		}
	}
	assert.Positive(t, failed, "%s", preview)

	delete(units, "a look-up")
	refresh := stack.Refresh()
	for name := range units {
		assert.Contains(t, refresh.Warnings(name), "checkSignIn: ")
	}
	stack.Destroy()
}

func TestCheckSignInLetsTheProgramRunForARefreshOrDestroy(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	world.Install("eksauth")
	stack := world.YAMLStack(strings.Replace(lookupProgram, "{clusterName:", "{checkSignIn: true, authenticator: eksauth, clusterName:", 1))
	stack.Up("--skip-preview=false", "--strict")
	world.DropKeys()
	assert.Contains(t, stack.Refresh("--run-program").Warnings("kc"), "checkSignIn: ")
	stack.Destroy("--run-program")
}

func TestWaitUntilReadyDoesNotWaitForCredentials(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "eksauth")
	world.DropKeys()
	up := kubeconfigStack(world, map[string]unit{"hopeless": {inputs: given(orchid).with(inputs{"waitUntilReady": true})}}).Try("up")
	assert.Contains(t, up.String(), "no AWS credentials")
	assert.NotContains(t, up.String(), "timed out")
}

func TestTheGoConstantsAndACAGivenAsAnObject(t *testing.T) {
	t.Parallel()
	var object bool
	stack := rig.NewWorld(t, aws, "eksauth").GoStack("constants", func(ctx *pulumi.Context) error {
		if object {
			_, err := unit{inputs: given(orchid).with(inputs{caData: inputs{"data": orchid.CA.Base64()}})}.declareKubeconfig(ctx, "kc")
			return err
		}
		kc, err := eksauth.NewKubeconfig(ctx, "kc", &eksauth.KubeconfigArgs{
			ClusterName: pulumi.String("orchid"), Region: pulumi.String("eu-west-1"),
			Authenticator: eksauth.AuthenticatorEksauth, ExecApiVersion: eksauth.ExecApiVersionV1, InteractiveMode: eksauth.InteractiveModeNever,
		})
		if err != nil {
			return err
		}
		ctx.Export("resource", kc.Kubeconfig)
		ctx.Export("function", eksauth.LookupKubeconfigOutput(ctx, eksauth.LookupKubeconfigOutputArgs{
			ClusterName: pulumi.String("orchid"), Region: pulumi.String("eu-west-1"),
			Authenticator: eksauth.AuthenticatorEksauth, ExecApiVersion: eksauth.ExecApiVersionV1, InteractiveMode: eksauth.InteractiveModeNever,
			ClusterIdentifierInUse: pulumi.Bool(true),
		}).Kubeconfig())
		return nil
	})
	stack.Up()
	outputs := stack.Outputs()
	assert.Regexp(t, `(?s)k8s.io/v1\n.*command: eksauth.*interactiveMode: Never`, outputs["resource"])
	assert.Equal(t, outputs["resource"], outputs["function"])

	object = true
	failed := stack.Try("preview").String()
	assert.Contains(t, failed, "pass its .data")
	assert.NotContains(t, failed, orchid.CA.Base64()[:60])
}
