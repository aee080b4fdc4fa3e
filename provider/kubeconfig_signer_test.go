package provider

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestASwitchThatWouldPickOtherCredentialsFails(t *testing.T) {
	aws := awsWithOrchid(t)
	useAWSConfig(t, "[profile both]\ncredential_process = vault\n"+aws.AddUser(awstest.User{Name: "by-keys"}).INI())
	with := func(authenticator, profile string) props {
		return orchid().with(props{"authenticator": authenticator, "env": props{"AWS_PROFILE": profile, "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}})
	}
	deploy := func(inputs props) record { return kubeconfigs(t).up(record{}, inputs).record }
	released := deploy(with("eksauth", "both")) // Until 0.3.0, our own program was given the verb "token".
	released.outputs = released.outputs.Set("kubeconfigJson", property.New(strings.Replace(released.text("kubeconfigJson"), `"eks","get-token"`, `"token"`, 1)))
	released.outputs = released.outputs.Set("kubeconfig", property.New("as released"))

	const keys, process = `the keys in profile "both"`, `the credential_process of profile "both"`
	for name, c := range map[string]struct {
		old      record
		news     props
		was, now string
	}{
		"to the other peer":    {deploy(with("awsCli", "both")), with("iamAuthenticator", "both"), process, keys},
		"from it, with a role": {deploy(with("iamAuthenticator", "both")), with("eksauth", "both").with(props{"roleArn": deployerRole}), keys, process},
		"a new release":        {released, with("eksauth", "both"), keys, process},
		"to ours":              {old: deploy(with("awsCli", "both")), news: with("pulumi", "both")},
		"one source":           {old: deploy(with("awsCli", "resource")), news: with("iamAuthenticator", "resource")},
		"another profile too":  {old: deploy(with("awsCli", "resource")), news: with("iamAuthenticator", "both")},
		"no credentials":       {old: deploy(with("awsCli", "none")), news: with("iamAuthenticator", "none")},
	} {
		e, older := kubeconfigs(t), kubeconfigs(t)
		older.before3277 = true
		result, underOlder := e.preview(c.old, c.news), older.preview(c.old, c.news)
		if c.was == "" {
			assert.Equal(t, "update", result.op, name)
			assert.NoError(t, underOlder.err, name)
			continue
		}
		want := fmt.Sprintf("signs with %s, and would sign with %s", c.was, c.now)
		assert.Contains(t, result.failures["authenticator"], want, name)
		assert.ErrorContains(t, underOlder.err, want, name)
	}
	assert.Zero(t, aws.Count(""))
}

func TestANewRoleThatSTSRefusesIsNotSaved(t *testing.T) {
	aws := awsWithOrchid(t)
	old := kubeconfigs(t).up(record{}, lookedUp()).record
	for _, change := range []props{{"roleArn": deployerRole}, {"assumeRoles": []any{props{"roleArn": deployerRole}}}} {
		e := kubeconfigs(t)
		require.NoError(t, e.preview(old, lookedUp().with(change)).err)
		assert.Contains(t, e.warnings, "could not be looked up")
		assert.ErrorContains(t, e.try(old, lookedUp().with(change)).err, "STS refuses the new one")
	}
	kubeconfigs(t).up(old, lookedUp().with(props{"lookupRoleArn": deployerRole}))
	kubeconfigs(t).up(old, orchid().with(props{"roleArn": deployerRole}))

	e := kubeconfigs(t)
	e.preview(old, lookedUp().with(props{"roleArn": deployerRole}))
	aws.AddRole(awstest.Role{ARN: deployerRole})
	signing := e.up(old, lookedUp().with(props{"roleArn": deployerRole})).record
	aws.AddRole(awstest.Role{ARN: deployerRole, ExternalID: "now-needed"})
	kubeconfigs(t).up(signing, lookedUp().with(props{"roleArn": deployerRole, "contextName": "the same signer"}))
}

func TestAListOfOneRoleIsRoleARN(t *testing.T) {
	for _, authenticator := range []string{"awsCli", "iamAuthenticator", "eksauth", "pulumi"} {
		base := orchid().with(props{"authenticator": authenticator})
		assert.Equal(t,
			kubeconfigs(t).up(record{}, base.with(props{"roleArn": deployerRole})).outputs,
			kubeconfigs(t).up(record{}, base.with(props{"assumeRoles": []any{props{"roleArn": deployerRole}}})).outputs)
	}
}

func TestEveryCallerAssumesAChain(t *testing.T) {
	aws := awsWithOrchid(t)
	hub := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("hub")})
	aws.AddRole(awstest.Role{ARN: deployerRole, ExternalID: "abc"})
	chain := lookedUp().with(props{"assumeRoles": []any{props{"roleArn": hub}, props{"roleArn": deployerRole, "externalId": "abc"}}})
	ours := chain.with(inUse).with(props{"authenticator": "eksauth"})
	assert.Contains(t, kubeconfigs(t).up(record{}, ours).text("kubeconfig"), "orchid.eu-west-1.deployer")
	require.NoError(t, newEngine(t, "getKubeconfig", nil).invoke(ours).err)
	require.NoError(t, newEngine(t, "getClusterInfo", nil).invoke(chain).err)
	require.NotEmpty(t, newEngine(t, "getToken", nil).invoke(chain).text("token"))
	require.Len(t, aws.Calls("DescribeCluster"), 3)
	for _, call := range aws.Calls("DescribeCluster") {
		assert.Contains(t, call.Caller, "assumed-role/deployer")
	}
	assert.Contains(t, aws.Calls("AssumeRole")[1].Caller, "assumed-role/hub")
}

func TestASessionTokenInEnvIsAWarning(t *testing.T) {
	awsWithOrchid(t)
	for value, warns := range map[any]bool{marker: true, "": false} {
		e := kubeconfigs(t)
		result := e.up(record{}, orchid().with(props{"env": props{"AWS_SESSION_TOKEN": value}}))
		assert.Equal(t, warns, strings.Contains(e.warnings, "a later refresh or destroy cannot sign in"))
		assert.NotContains(t, e.shown(result), marker)
	}
}

// inProject makes the working folder a project with that text at the end of its file, and with that file for the stack.
func inProject(t *testing.T, project, stack string) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("Pulumi.yaml", []byte("name: test\nruntime: yaml\n"+project), 0o600))
	require.NoError(t, os.WriteFile("Pulumi.dev.yaml", []byte(stack), 0o600))
	require.NoError(t, os.WriteFile("Pulumi.other.yaml", []byte("config:\n  aws:profile: other\n"), 0o600))
}

func TestAFirstLookUpByNameFollowsTheStacksConfiguration(t *testing.T) {
	aws := awsWithOrchid(t)
	for _, c := range []struct{ project, stack, named string }{
		{"", "config:\n  aws:profile: staging\n", "sets aws:profile"},
		{"", "\ufeffconfig:\r\n  aws:config:profile: staging\r\n", "sets aws:profile"},
		{"", "config:\n  aws:assumeRoles:\n    - roleArn: " + deployerRole + "\n", "sets aws:assumeRoles"},
		{"", "config:\n  aws:accessKey:\n    secure: v1:abc\n", "sets aws:accessKey"},
		{"config:\n  aws:profile: staging\n", "", "sets aws:profile"},
		{"config:\n  aws:assumeRoles:\n    value: [{roleArn: a}]\n", "", "sets aws:assumeRoles"},
		{"", "environment:\n  - aws/staging\n", "ESC environment"},
		{"", "environment:\n  imports: [aws/staging]\n", "ESC environment"},
		{"", "config: [", "cannot be read"},
		{"", "", ""},
		{"", "config:\n  aws:region: eu-west-1\n  profile: mine\n  aws:assumeRoles: []\nenvironment: []\n", ""},
		{"config:\n  aws:profile: staging\n", "config:\n  aws:profile: \"\"\n", ""},
	} {
		inProject(t, c.project, c.stack)
		aws.ResetCalls()
		e := kubeconfigs(t)
		results := []outcome{e.preview(record{}, lookedUp())}
		for _, name := range []string{"getKubeconfig", "getClusterInfo"} {
			function := newEngine(t, name, nil)
			_, err := function.server.CheckConfig(t.Context(), &pulumirpc.CheckRequest{Urn: "urn:pulumi:dev::test::pulumi:providers:eksauth::default"})
			require.NoError(t, err)
			results = append(results, function.invoke(lookedUp().with(inUseFor(name))))
		}
		for _, result := range results {
			assert.Equal(t, c.named == "", len(result.failures) == 0, c)
			assert.Contains(t, result.failures["clusterName"], c.named)
		}
		assert.Equal(t, c.named == "", aws.Count("") > 0, c)
		assert.Equal(t, c.named == "", strings.Contains(e.infos, orchidARN), c)
		assert.Empty(t, e.warnings, c)
	}
}

func TestWhatGoesOnUnderAnAWSProfileInTheStack(t *testing.T) {
	aws := awsWithOrchid(t)
	aws.AddRole(awstest.Role{ARN: deployerRole})
	deployed, passed := kubeconfigs(t).up(record{}, lookedUp()).record, kubeconfigs(t).up(record{}, orchid()).record
	elsewhere := kubeconfigs(t).up(record{}, orchid().with(props{"endpoint": otherEndpoint})).record
	inProject(t, "", "config:\n  aws:profile: staging\n")

	e := kubeconfigs(t)
	e.up(deployed, lookedUp())
	assert.Empty(t, e.infos, "only a first look-up reports")
	e.up(passed, lookedUp())
	for _, who := range []props{{"profile": "resource"}, {"roleArn": deployerRole}, {"assumeRoles": []any{props{"roleArn": deployerRole}}}} {
		e.up(record{}, lookedUp().with(who))
	}
	assert.Empty(t, e.preview(record{}, lookedUp().with(props{"profile": unknown})).failures)
	assert.Empty(t, e.warnings)
	assert.Contains(t, e.preview(elsewhere, lookedUp()).failures["clusterName"], "aws:profile", "a first look-up must not move a deployed stack")

	e = newEngine(t, "Kubeconfig", props{"profile": "provider"})
	for i, inputs := range []props{orchid(), {"clusterName": orchidARN}, lookedUp()} {
		e.urn += fmt.Sprint(i)
		e.up(record{}, inputs)
	}
	assert.Regexp(t, "^this kubeconfig names no identity, so it signs with the credentials of the shell[^\n]*aws:profile[^\n]*\n$", e.warnings)
}
