package provider

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestBadInputFailsAtItsPropertyWithTheFix(t *testing.T) {
	ours := props{"authenticator": "eksauth", "roleArn": deployerRole}
	for _, c := range []struct {
		change    props
		path, fix string
	}{
		{props{"clusterName": nil}, "clusterName", "give the cluster's name"},
		{props{"clusterName": "--debug"}, "clusterName", "starts with a letter"},
		{props{"clusterName": deployerRole}, "clusterName", "cluster/NAME"},
		{props{"clusterName": 7}, "clusterName", "give a string"},
		{props{"clusterName": orchidARN, "region": "us-east-1"}, "region", "remove the region"},
		{props{"region": "eu-west-1a"}, "region", "such as eu-west-1"},
		{props{"endpoint": "http://k8s.example.com", "region": "eu-west-1"}, "endpoint", "https://"},
		{props{"endpoint": orchidEndpoint + "\n", "region": "eu-west-1"}, "endpoint", "line break"},
		{props{caData: "not base64"}, caData, "as PEM"},
		{props{caData: orchidPEM + otherPEM[:200]}, caData, "cut short"},
		{props{"systemTrust": true}, "systemTrust", "remove one"},
		{props{"roleArn": ""}, "roleArn", "leave it out"},
		{props{"roleArn": "arn:aws:sts::111122223333:assumed-role/deployer/me"}, "roleArn", "role/deployer"},
		{props{"lookupRoleArn": "reader"}, "lookupRoleArn", "role/deployer"},
		{props{"profile": "--debug"}, "profile", "AWS config file"},
		{props{"profile": "a", "env": props{"AWS_PROFILE": "b"}}, "profile", "remove one"},
		{props{"profile": "a", "authenticator": "iamAuthenticator"}, "profile", "AWS_PROFILE in env"},
		{props{"roleArn": deployerRole, "externalId": "abc"}, "externalId", `"iamAuthenticator", "eksauth" or "pulumi"`},
		{props{"roleArn": deployerRole, "authenticator": "iamAuthenticator", "sessionTags": props{"a": "b"}}, "sessionTags", `"eksauth" or "pulumi"`},
		{props{"authenticator": "eksauth", "sessionName": "ci"}, "sessionName", "give a role ARN"},
		{ours.with(props{"sessionName": "a b"}), "sessionName", "2 to 64"},
		{ours.with(props{"durationSeconds": 899}), "durationSeconds", "900 to 43,200"},
		{ours.with(props{"durationSeconds": 0}), "durationSeconds", "leave it out"},
		{ours.with(props{"durationSeconds": 900.5}), "durationSeconds", "whole number"},
		{ours.with(props{"sessionTags": props{"a": "1", "A": "2"}}), "sessionTags", "remove one"},
		{props{"assumeRoles": []any{props{"roleArn": deployerRole, "mfa": "x"}}}, "assumeRoles", `no field "mfa"`},
		{props{"assumeRoles": []any{props{"roleArn": deployerRole, "duration": 3600}}}, "assumeRoles", "for duration, give a string"},
		{props{"assumeRoles": []any{props{"roleArn": ""}}}, "assumeRoles[0].roleArn", "give the role's ARN"},
		{props{"assumeRoles": []any{props{"roleArn": deployerRole}, props{"roleArn": deployerRole}}}, "assumeRoles", `"eksauth" or "pulumi"`},
		{props{"assumeRoles": []any{props{"roleArn": deployerRole, "externalId": "abc"}}}, "assumeRoles[0].externalId", `"eksauth" or "pulumi"`},
		{props{"authenticator": "aws"}, "authenticator", `"awsCli"`},
		{props{"command": "~/bin/aws"}, "command", "full path"},
		{props{"command": "aws-vault exec ops -- aws"}, "command", "wrapper"},
		{props{"wrapper": "aws-vault"}, "wrapper", "give a list"},
		{props{"wrapper": []any{"--"}}, "wrapper", "name on PATH"},
		{props{"env": props{"A": 1}}, "env", "give a string"},
		{props{"env": props{"A=B": "c"}}, "env", "map each"},
		{props{"execApiVersion": "v1alpha1"}, "execApiVersion", `"v1beta1" or "v1"`},
		{props{"interactiveMode": "never"}, "interactiveMode", `"Never"`},
		{props{"connectVia": "http://localhost"}, "connectVia", "https://localhost"},
		{props{"tlsServerName": "https://kubernetes"}, "tlsServerName", "no scheme"},
		{props{"proxyUrl": "proxy:3128"}, "proxyUrl", "http://proxy"},
		{props{"contextName": "a\nusers: []"}, "contextName", "remove it"},
		{props{"namespace": "apps"}, "namespace", "Kubernetes provider"},
		{props{"roleARN": deployerRole}, "roleARN", "spell it roleArn"},
		{props{caData: nil, "wrapper": []any{"aws-vault"}}, "clusterName", "give the cluster's ARN"},
		{props{caData: nil, "env": props{"AWS_PROFILE": "a"}}, "clusterName", "give the cluster's ARN"},
		{props{caData: nil, "authenticator": "iamAuthenticator", "env": props{"AWS_ACCESS_KEY": "a", "AWS_SECRET_KEY": "b"}}, "clusterName", "give the cluster's ARN"},
	} {
		_, failures := kubeconfigs(t).check(record{}, orchid().with(c.change))
		assert.Equal(t, []string{c.path}, slices.Collect(maps.Keys(failures)), "%v", c.change)
		assert.Contains(t, failures[c.path], c.fix)
	}
}

func TestCheckReportsEverythingAtOnce(t *testing.T) {
	_, failures := kubeconfigs(t).check(record{}, props{"clusterName": "a b", "endpoint": "http://a", "roleArn": 1, "proxyUrl": "a", "colour": "red", "__defaults": []any{}})
	assert.ElementsMatch(t, []string{"clusterName", "endpoint", "region", "roleArn", "proxyUrl", "colour"}, slices.Collect(maps.Keys(failures)))
}

func TestAFaultThatRestsOnAnUnknownWaits(t *testing.T) {
	for _, change := range []props{
		{"authenticator": unknown, "roleArn": deployerRole, "externalId": "abc"},
		{"authenticator": "eksauth", "roleArn": unknown, "externalId": "abc"},
		{"clusterName": unknown, "endpoint": "k8s.example.com"},
		{"endpoint": unknown},
		{"assumeRoles": []any{props{"roleArn": unknown}}},
		{"wrapper": []any{unknown, "exec"}},
	} {
		result := kubeconfigs(t).preview(record{}, orchid().with(change))
		assert.Empty(t, result.failures, "%v", change)
		assert.NoError(t, result.err)
		assert.True(t, result.outputs.Get("kubeconfig").IsComputed())
	}
}

func TestWhichOutputsAnInputReaches(t *testing.T) {
	base := orchid().with(props{"region": "eu-west-1", "roleArn": deployerRole, "proxyUrl": "http://proxy", "userName": "u"})
	for input, reached := range map[string][]string{
		"roleArn":     {"exec"},
		"proxyUrl":    {},
		"userName":    {},
		caData:        {caData},
		"endpoint":    {"endpoint", "clusterIdentifier"},
		"region":      {"region", "exec", "contextName"},
		"clusterName": {"clusterName", "exec", "contextName"},
	} {
		reached = append(reached, "kubeconfig", "kubeconfigJson")
		whileUnknown := kubeconfigs(t).preview(record{}, base.with(props{input: unknown})).outputs
		whileSecret := kubeconfigs(t).up(record{}, base.with(props{input: secret(base[input])})).outputs
		for _, output := range fieldNames[kubeconfigOutputs]() {
			assert.Equal(t, slices.Contains(reached, output), whileUnknown.Get(output).IsComputed(), "%s to %s", input, output)
			assert.Equal(t, slices.Contains(reached, output), whileSecret.Get(output).Secret(), "%s to %s", input, output)
		}
	}
}

func TestWhereTheRegionComesFrom(t *testing.T) {
	t.Setenv("AWS_REGION", "sa-east-1")
	const arnInOhio = "arn:aws:eks:us-east-2:111122223333:cluster/orchid"
	for want, change := range map[string]props{
		"ap-south-1": {"region": "ap-south-1"},
		"us-east-2":  {"clusterName": arnInOhio},
		"eu-west-1":  {},
		"ca-west-1":  {"endpoint": "k8s.us-west-2.eks.example.com"},
	} {
		e := newEngine(t, "Kubeconfig", props{"region": "ca-west-1"})
		result := e.up(record{}, orchid().with(change))
		assert.Equal(t, want, result.text("region"))
		assert.Equal(t, 1, strings.Count(result.text("kubeconfigJson"), `"--region","`+want+`"`))
		assert.Equal(t, want == "ap-south-1" || want == "us-east-2", strings.Contains(e.warnings, "the endpoint's host names eu-west-1"))
	}

	result := kubeconfigs(t).try(record{}, orchid().with(props{"endpoint": "k8s.example.com"}))
	assert.Contains(t, result.failures["region"], `environment says "sa-east-1"`)
}

func TestARoleInAnotherPartitionIsAWarning(t *testing.T) {
	for _, region := range []string{"eu-west-1", "xx-future-9", "cn-north-1", "us-gov-west-1", "eusc-de-east-1", "us-isob-east-1"} {
		for _, partition := range []string{"aws", "aws-cn", "aws-us-gov", "aws-eusc", "aws-iso-b"} {
			for _, input := range []string{"roleArn", "lookupRoleArn"} {
				e := kubeconfigs(t)
				e.up(record{}, orchid().with(props{"region": region, input: strings.Replace(deployerRole, "aws", partition, 1)}))
				warned := strings.Contains(e.warnings, input+" is in the partition "+partition+", but the region "+region+" is in "+awstest.Partition(region))
				assert.Equal(t, partition != awstest.Partition(region), warned, "%s in %s: %s", partition, region, e.warnings)
			}
		}
	}
}

func TestACAGivenAsAnObject(t *testing.T) {
	_, failures := kubeconfigs(t).check(record{}, orchid().with(props{caData: props{"data": orchidCA}}))
	assert.Equal(t, map[string]string{caData: "certificateAuthorityData must be text; pass its .data, as in cluster.certificateAuthority.data"}, failures)
}

func TestAFailureOpensOnlyWithAValueThatHelps(t *testing.T) {
	e := kubeconfigs(t)
	_, failures := e.check(record{}, props{"clusterName": "a b", caData: orchidPEM[:200], "proxyUrl": "ftp://me:hunter2@proxy"})
	assert.ElementsMatch(t, []string{"clusterName", caData, "proxyUrl", "region"}, slices.Collect(maps.Keys(failures)))
	assert.Equal(t, "a b\n", e.printed)
}

func TestNothingAmbientReachesTheOutputAndNoCallIsMade(t *testing.T) {
	for _, authenticator := range []string{"awsCli", "iamAuthenticator", "eksauth", "pulumi"} {
		aws := awstest.New(t)
		aws.Isolate(t)
		inputs := orchid().with(props{"authenticator": authenticator, "roleArn": deployerRole})
		first := kubeconfigs(t).up(record{}, inputs)

		aws.Isolate(t)
		awstest.Setenv(t, "AWS_PROFILE=mine", "AWS_REGION=sa-east-1")
		teammate := newEngine(t, "Kubeconfig", props{"profile": "theirs", "accessKey": "AKID", "secretKey": "key"})
		assert.Equal(t, first.record, teammate.up(record{}, inputs).record)
		refreshed, err := teammate.refresh(first.record)
		require.NoError(t, err)
		assert.Equal(t, first.record, refreshed)
		assert.NoError(t, teammate.destroy(first.record))
		assert.Zero(t, aws.Count(""))
	}
}

func TestCredentialsAreMarkedSecretEvenWhenCheckFails(t *testing.T) {
	const planted = "hunter2"
	for _, change := range []props{
		{"proxyUrl": "http://me:" + planted + "@proxy:3128"},
		{"proxyUrl": "ftp://me:" + planted + "%zz@proxy"},
		{"proxyURL": "http://me:" + planted + "@proxy"},
		{"endpoint": "https://me:" + planted + "@k8s.example.com"},
		{"env": props{"AWS_SECRET_ACCESS_KEY": planted}},
		{"env": props{"AWS_SESSION_TOKEN": planted, "OTHER": unknown}},
		{"env": props{"HTTPS_PROXY": "me:" + planted + "@proxy"}},
		{"env": props{"AWS_SESSION_TOKEN=" + planted: ""}},
		{"env": []any{props{"name": "AWS_SESSION_TOKEN", "value": planted}}},
		{"wrapper": []any{"env", "AWS_SECRET_ACCESS_KEY=" + planted}},
		{"wrapper": []any{"sh", "-c", "export AWS_SECRET_ACCESS_KEY='" + planted + `'; exec "$@"`, "sh"}},
		{"wrapper": []any{"vault-run", "--token", planted, unknown, "--"}},
		{caData: "-----BEGIN PRIVATE KEY-----\n" + planted},
	} {
		e := kubeconfigs(t)
		result := e.preview(record{}, orchid().with(change))
		for name := range change {
			assert.True(t, result.inputs.Get(name).HasSecrets(), "%v", change)
		}
		for name, output := range result.outputs.All {
			assert.True(t, output.Secret() || !strings.Contains(output.GoString(), planted), name)
		}
		assert.NotContains(t, e.shown(result), planted)
	}
	assert.False(t, kubeconfigs(t).up(record{}, orchid().with(props{"proxyUrl": "http://me@proxy:3128", "env": props{"A": "b"}})).outputs.HasSecrets())
}

func TestAMissingProgramIsAWarning(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	e := kubeconfigs(t)
	old := e.up(record{}, orchid()).record
	assert.Regexp(t, `(?s)runs "aws", which is not on this machine.*"iamAuthenticator".*"eksauth".*"pulumi"`, e.warnings)

	e.up(record{}, orchid().with(props{"roleArn": deployerRole}))
	assert.Equal(t, 1, strings.Count(e.warnings, "not on this machine"))

	require.NoError(t, os.WriteFile(filepath.Join(bin, executableName("eksauth")), nil, 0o700))
	e = kubeconfigs(t)
	e.up(old, orchid().with(props{"authenticator": "eksauth"}))
	assert.Empty(t, e.warnings)
}

func TestThereIsNothingToImport(t *testing.T) {
	_, err := kubeconfigs(t).refresh(record{id: "orchid"})
	assert.ErrorContains(t, err, "nothing to import")
}

func TestProviderConfiguration(t *testing.T) {
	e := kubeconfigs(t)
	checked, err := e.server.CheckConfig(t.Context(), &pulumirpc.CheckRequest{
		News: props{"region": "Ireland", "secretKey": "hunter2", "version": "0.1.0", "__internal": props{}}.message(),
	})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"region", "accessKey"}, slices.Collect(maps.Keys(failureTexts(checked.GetFailures()))))
	assert.True(t, e.unmarshal(checked.GetInputs()).Get("secretKey").Secret())

	diff, err := e.server.DiffConfig(t.Context(), &pulumirpc.DiffRequest{
		OldInputs: props{"region": "eu-west-1", "version": "0.1.0"}.message(), News: props{"region": unknown, "profile": "a", "version": "9.0.0"}.message(),
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"profile", "region"}, diff.GetDiffs())
	assert.Empty(t, diff.GetReplaces())
}
