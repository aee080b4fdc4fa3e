package stack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// These tests are about a stack whose configuration gives the AWS provider an identity that the shell does not have.

const shellWarning = "signs with the credentials of the shell"

// twoAccounts makes a machine whose exported keys find one cluster named orchid, and whose profile "staging" another.
func twoAccounts(t *testing.T) (world *rig.World, shellARN, stagingARN string) {
	const account = "444455556666"
	world, shellARN = ownAWS(t)
	staging := elsewhere.Record()
	staging.Account = account
	world.WriteFile(".aws/credentials", "[staging]\n"+world.AWS.AddUser(awstest.User{Name: "staging", Account: account}).INI())
	return world, shellARN, world.AWS.PutCluster(staging)
}

func TestAFirstLookUpByNameFollowsTheAWSProviderOrFails(t *testing.T) {
	t.Parallel()
	world, _, stagingARN := twoAccounts(t)
	stack := world.YAMLStack(lookupProgram)
	stack.SetConfig("aws:profile=staging")
	for _, operation := range []string{"preview", "up"} {
		assert.Regexp(t, `(?s)aws:profile.*ARN`, stack.Try(operation).Errors("kc"), operation)
	}
	assert.Zero(t, world.AWS.Count(""))

	stack.SetProgram(strings.Replace(lookupProgram, "region:", "profile: staging, region:", 1))
	up := stack.Up()
	assert.Equal(t, elsewhere.Endpoint, stack.Outputs()["endpoint"])
	assert.Contains(t, up.Notes("kc"), stagingARN)
	assert.Empty(t, up.Warnings("kc"))
	assert.Empty(t, stack.Preview().Notes("kc"), "only the first look-up reports its ARN")
}

func TestEachSettingThatGivesTheAWSProviderAnIdentity(t *testing.T) {
	t.Parallel()
	world, _, _ := twoAccounts(t)
	stack := world.YAMLStack(lookupProgram)
	for setting, args := range map[string][]string{
		"aws:assumeRoles": {"--path", "aws:assumeRoles[0].roleArn", awstest.RoleARN("deployer")},
		"aws:assumeRole":  {"--path", "aws:assumeRole.roleArn", awstest.RoleARN("deployer")},
		"aws:accessKey":   {"--secret", "aws:accessKey", "PLANTED"},
	} {
		stack.Pulumi(append([]string{"config", "set"}, args...)...)
		preview := stack.Try("preview")
		assert.Contains(t, preview.Errors("kc"), setting)
		assert.NotContains(t, preview.String(), "PLANTED")
		stack.Pulumi("config", "rm", setting)
	}

	stack.SetProgram(lookupProgram + "config:\n  aws:profile: {value: staging}\n")
	assert.Contains(t, stack.Try("preview").Errors("kc"), "aws:profile", "the project's file sets it for every stack")

	stack.SetProgram(lookupProgram)
	stack.SetConfig("aws:region=eu-west-1")
	assert.Empty(t, stack.Up().Warnings("kc"), "a region is no identity")
	stack.SetConfig("aws:profile=staging")
	deployed := stack.Up()
	assert.Empty(t, deployed.Changes(), "a stack that is deployed goes on")
	assert.Empty(t, deployed.Warnings("kc"))
}

func TestTheFunctionsFollowTheSameRule(t *testing.T) {
	t.Parallel()
	world, _, stagingARN := twoAccounts(t)
	program := func(function, arguments, result string) string {
		return "name: functions\nruntime: yaml\noutputs:\n  found: {'fn::invoke': {function: 'eksauth:" + function + "', return: " + result +
			", arguments: {clusterName: orchid, region: eu-west-1" + arguments + "}}}\n"
	}
	stack := world.YAMLStack(program("getClusterInfo", "", "arn"))
	stack.SetConfig("aws:profile=staging")
	assert.Contains(t, stack.Try("preview").String(), "aws:profile")
	stack.SetProgram(program("getKubeconfig", ", clusterIdentifierInUse: true", "endpoint"))
	assert.Contains(t, stack.Try("preview").String(), "aws:profile")
	assert.Zero(t, world.AWS.Count(""))

	stack.SetConfig("eksauth:profile=staging")
	stack.SetProgram(program("getClusterInfo", "", "arn"))
	stack.Up()
	assert.Equal(t, stagingARN, stack.Outputs()["found"])
}

// Pulumi opens an ESC environment only with Pulumi Cloud. So the program adds the import to the stack's file, after the
// engine has read it and before the plugin does.
func TestAStackThatImportsAnESCEnvironment(t *testing.T) {
	t.Parallel()
	world, shellARN, _ := twoAccounts(t)
	var (
		path, settings string
		in             inputs
	)
	stack := world.GoStack("esc", func(ctx *pulumi.Context) error {
		if err := os.WriteFile(path, []byte(settings+"environment:\n  - aws/staging\n"), 0o600); err != nil {
			return err
		}
		_, err := unit{inputs: in}.declareKubeconfig(ctx, "kc")
		return err
	})
	path = filepath.Join(stack.Dir, "Pulumi.dev.yaml")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	settings, in = string(content), inputs{"clusterName": "orchid", "region": "eu-west-1"}
	assert.Regexp(t, `(?s)ESC.*ARN`, stack.Try("preview").Errors("kc"))

	require.NoError(t, os.WriteFile(path, content, 0o600))
	in = inputs{"clusterName": shellARN}
	assert.Equal(t, []string{"create Kubeconfig kc"}, stack.Up().Changes())
}

func TestAKubeconfigWithNoIdentityWarnsOnceInSuchAStack(t *testing.T) {
	t.Parallel()
	world, shellARN, _ := twoAccounts(t)
	passed := given(orchid).with(inputs{"authenticator": nil})
	units := map[string]unit{"passed": {inputs: passed}, "by-arn": {inputs: inputs{"clusterName": shellARN}}}
	stack := kubeconfigStack(world, units)
	stack.SetConfig("aws:profile=staging")
	up := stack.Up()
	warnings := up.Warnings("passed") + up.Warnings("by-arn")
	assert.Contains(t, warnings, "aws:profile")
	assert.Equal(t, 1, strings.Count(warnings, shellWarning))

	units["passed"] = unit{inputs: passed.with(inputs{"contextName": "changed"})}
	units["named"] = unit{inputs: passed.with(inputs{"profile": "staging"})}
	assert.NotContains(t, stack.Up().String(), shellWarning)
}
