package stack_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// whoSigns asks orchid who signs in with the kubeconfig in a stack's output.
func whoSigns(stack *rig.Stack, output string) string {
	path := stack.World.WriteFile("kubeconfig", stack.Outputs()[output].(string))
	return stack.World.Run("kubectl", "--kubeconfig", path, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
}

// In each setup, the AWS CLI picks the role "intended", and aws-iam-authenticator something else.
func TestANewAuthenticatorKeepsTheSignerOrIsRefused(t *testing.T) {
	t.Parallel()
	intended := newRole("intended")
	for name, setup := range map[string]struct {
		prepare func(*testing.T, *rig.World)
		// sources are what the refusal must name.
		sources []string
	}{
		"an SSO profile with old keys": {func(t *testing.T, world *rig.World) {
			world.WriteFile(".aws/config", workSession+"[profile ops]\nsso_session = work\nsso_account_id = "+awstest.Account+"\nsso_role_name = intended\n")
			world.WriteFile(".aws/credentials", "[ops]\n"+aws.Developer.INI())
			aws.SetSSORoles(intended)
			_, err := aws.StoreSSOLogin(world.Home, "work", time.Hour)
			require.NoError(t, err)
		}, []string{"the SSO login of", "the keys in"}},
		"a runner's web identity and a profile with a role": {func(_ *testing.T, world *rig.World) {
			world.WriteFile(".aws/config", "[profile ops]\nrole_arn = "+intended+"\nsource_profile = base\n[profile base]\n"+aws.Developer.INI())
			world.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE="+world.WriteFile("token", "oidc"),
				"AWS_ROLE_ARN="+aws.AddRole(awstest.Role{ARN: awstest.RoleARN("runner"), WebIdentityToken: "oidc"}))
		}, []string{"role/intended", "the web identity"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world := rig.NewWorld(t, aws, "aws", "eksauth", "kubectl")
			world.DropKeys()
			world.Setenv("AWS_PROFILE=ops")
			setup.prepare(t, world)
			by := func(authenticator any) unit {
				return unit{inputs: given(orchid).with(inputs{"authenticator": authenticator})}
			}
			units := map[string]unit{"eksauth": by(nil), "pulumi": by(nil)}
			stack := kubeconfigStack(world, units)
			stack.Up()
			require.Contains(t, whoSigns(stack, "eksauth"), "assumed-role/intended/", "the AWS CLI's answer")

			units["eksauth"], units["pulumi"] = by("eksauth"), by("pulumi")
			stack.Up()
			for name := range units {
				assert.Contains(t, whoSigns(stack, name), "assumed-role/intended/", name)
			}

			units["eksauth"] = by("iamAuthenticator")
			refusal := stack.Try("preview").Errors("eksauth")
			for _, source := range setup.sources {
				assert.Contains(t, refusal, source)
			}
		})
	}
}

func TestAChainOfThreeRolesDeploys(t *testing.T) {
	t.Parallel()
	const name = "chained"
	var chain []any
	trusted := aws.Developer.ARN
	for i := range 3 {
		trusted = aws.AddRole(awstest.Role{ARN: awstest.RoleARN(fmt.Sprint("link-", i)), Trusts: []string{trusted}, ExternalID: fmt.Sprint("id-", i)})
		chain = append(chain, map[string]any{"roleArn": trusted, "externalId": fmt.Sprint("id-", i)})
	}
	calls := func() int {
		return len(slices.DeleteFunc(aws.Calls("AssumeRole"), func(call awstest.Call) bool { return !strings.Contains(call.Params.Get("RoleArn"), "/link-") }))
	}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth", "kubectl"))
	stack.units[name] = safe(unit{inputs: inputs{"clusterName": "orchid", "region": "eu-west-1", "authenticator": "eksauth", "assumeRoles": chain}})
	stack.deploy(t)
	assert.True(t, slices.ContainsFunc(aws.Calls("DescribeCluster"), func(call awstest.Call) bool { return strings.Contains(call.Caller, "/link-2/") }))
	assert.Contains(t, orchid.Accepted(), trusted)

	deployed := calls()
	assert.Contains(t, whoSigns(stack.Stack, name), "assumed-role/link-2/")
	assert.Equal(t, deployed, calls(), "another token makes no call")

	chained := stack.units[name].inputs
	assert.Contains(t, stack.tryAlone(t, "preview", name, unit{inputs: chained.with(inputs{"authenticator": nil})}), "assumeRoles")
	skipping := chained.with(inputs{"assumeRoles": []any{chain[0], chain[2]}})
	assert.Contains(t, stack.tryAlone(t, "up", name, unit{inputs: skipping}), "link-2", "the control: each link is needed")
}

// The job holds a session of the kubeconfig's role, which trusts only the developer.
func TestOneStackForADeveloperAndForAJobThatIsTheRole(t *testing.T) {
	t.Parallel()
	const name = "shared-role"
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN(name), Trusts: []string{aws.Developer.ARN}})
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	declared := safe(unit{inputs: inputs{"clusterName": "orchid", "region": "eu-west-1", "authenticator": "eksauth", "roleArn": role}})
	stack.units[name] = declared
	uids := stack.deploy(t)

	stack.World.Setenv(aws.AddSession(role, "job", time.Hour).Env()...)
	declared.revision = "2"
	stack.units[name] = declared
	up := stack.Up()
	assert.Equal(t, []string{"update ConfigMap " + name}, up.Changes())
	assert.Empty(t, up.Warnings(name))
	assertKept(t, uids)
}

func TestARoleThatSTSRefusesInTheLookUpIsNotSaved(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	role := awstest.Role{ARN: awstest.RoleARN("distrustful"), Trusts: []string{}}
	world.AWS.AddRole(role)
	stack := world.YAMLStack(lookupProgram)
	stack.Up()
	before := resourceState(t, stack.Export(), "kc")

	stack.SetProgram(strings.Replace(lookupProgram, "region:", "roleArn: '"+role.ARN+"', region:", 1))
	preview, plan := stack.SavePlan()
	assert.Contains(t, preview.Warnings("kc"), "distrustful")
	for range 2 {
		assert.Contains(t, stack.Try("up").Errors("kc"), "distrustful")
		assert.Equal(t, before.Outputs, resourceState(t, stack.Export(), "kc").Outputs)
	}

	role.Trusts = nil // As if the same update had made the trust.
	world.AWS.AddRole(role)
	assert.Equal(t, []string{"update Kubeconfig kc"}, stack.Up(plan).Changes())

	role.Trusts = []string{}
	world.AWS.AddRole(role)
	world.Install("eksauth")
	world.Run("eksauth", "cache", "clear")
	assert.Contains(t, stack.Up().Warnings("kc"), "keeping the endpoint and CA", "an update that leaves the signer alone goes on")
}

func TestCheckSignInFailsWithRevokedKeys(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	world.Install("eksauth")
	checked := given(orchid).with(inputs{"checkSignIn": true})
	stack := newFleet(world)
	units := map[string]unit{}
	for _, authenticator := range []string{"awsCli", "eksauth"} {
		units[authenticator] = unit{inputs: checked.with(inputs{"authenticator": authenticator}), kubeconfigOnly: true}
	}
	stack.units = units
	stack.Preview()

	world.AWS.Revoke(world.AWS.Developer.AccessKeyID)
	for name, u := range units {
		assert.Regexp(t, `(?s)checkSignIn.*STS`, stack.tryAlone(t, "preview", name, u))
	}
}

func TestASessionTokenInEnvIsWarnedOf(t *testing.T) {
	t.Parallel()
	session := aws.AddSession(newRole("in-env"), "esc", time.Hour)
	env := map[string]string{"AWS_ACCESS_KEY_ID": session.AccessKeyID, "AWS_SECRET_ACCESS_KEY": session.SecretAccessKey, "AWS_SESSION_TOKEN": session.SessionToken}
	up := kubeconfigStack(rig.NewWorld(t, aws, "eksauth"), map[string]unit{
		"session": {inputs: given(orchid).with(inputs{"env": env})},
		"other":   {inputs: given(orchid).with(inputs{"env": map[string]string{"A": "b"}})},
	}).Up()
	assert.Regexp(t, `(?s)AWS_SESSION_TOKEN.*refresh`, up.Warnings("session"))
	assert.NotContains(t, up.String(), session.SessionToken)
	assert.Empty(t, up.Warnings("other"))
}
