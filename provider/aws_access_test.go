package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

// With keys and a process in one profile of the config file, the AWS CLI runs the process and the Go SDK takes the keys.
func TestALookUpFollowsTheRulesOfItsProgram(t *testing.T) {
	aws := awsWithOrchid(t)
	byProcess, byKeys := aws.AddUser(awstest.User{Name: "by-process"}), aws.AddUser(awstest.User{Name: "by-keys"})
	process, config := filepath.Join(t.TempDir(), "process"), filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(process, fmt.Appendf(nil, "#!/bin/sh\necho '{\"Version\": 1, \"AccessKeyId\": %q, \"SecretAccessKey\": %q}'\n",
		byProcess.AccessKeyID, byProcess.SecretAccessKey), 0o700))
	require.NoError(t, os.WriteFile(config, []byte("[profile both]\ncredential_process = "+process+"\n"+byKeys.INI()), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)

	e := newEngine(t, "Kubeconfig", props{"profile": "both"})
	for _, c := range []struct{ authenticator, caller string }{{"awsCli", byProcess.ARN}, {"eksauth", byKeys.ARN}} {
		aws.ResetCalls()
		e.up(record{}, lookedUp().with(props{"authenticator": c.authenticator}))
		assert.Equal(t, c.caller, aws.Calls("DescribeCluster")[0].Caller)
	}

	e = newEngine(t, "getToken", props{"profile": "both"})
	require.NoError(t, e.invoke(lookedUp()).err)
	assert.Contains(t, e.warnings, "where the AWS CLI would use")
}

func TestALookUpPassesOnWarnings(t *testing.T) {
	aws := awsWithOrchid(t)
	config := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(config, []byte("[profile broken]\nnot a setting\n"), 0o600))
	awstest.Setenv(t, "AWS_CONFIG_FILE="+config, "AWS_PROFILE=broken")
	keys := aws.AddUser(awstest.User{Name: "provider-keys"})
	e := newEngine(t, "Kubeconfig", props{"accessKey": keys.AccessKeyID, "secretKey": keys.SecretAccessKey})
	e.up(record{}, lookedUp())
	assert.Contains(t, e.warnings, `going on without AWS profile "broken"`)
}

func TestProviderKeysWorkWhateverTheEnvironmentNames(t *testing.T) {
	aws := awsWithOrchid(t)
	keys := aws.AddUser(awstest.User{Name: "provider-keys"})
	config := props{"accessKey": keys.AccessKeyID, "secretKey": keys.SecretAccessKey}
	for _, profile := range []string{"elsewhere", "no-such-profile"} {
		t.Setenv("AWS_PROFILE", profile)
		aws.ResetCalls()
		for _, authenticator := range []string{"awsCli", "eksauth"} {
			newEngine(t, "Kubeconfig", config).up(record{}, lookedUp().with(props{"authenticator": authenticator}))
		}
		for _, function := range []string{"getKubeconfig", "getClusterInfo"} {
			require.NoError(t, newEngine(t, function, config).invoke(lookedUp()).err)
		}
		require.Len(t, aws.Calls("DescribeCluster"), 4)
		for _, call := range aws.Calls("DescribeCluster") {
			assert.Equal(t, keys.ARN, call.Caller)
		}
		claims, err := bearer.Read(newEngine(t, "getToken", config).invoke(lookedUp()).text("token"))
		require.NoError(t, err)
		assert.Equal(t, keys.AccessKeyID, claims.AccessKeyID)
	}
}
