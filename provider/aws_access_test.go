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

func useAWSConfig(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("AWS_CONFIG_FILE", path)
}

// With keys and a process in one profile of the config file, the AWS CLI runs the process and the Go SDK takes the keys.
func TestWhoseRulesChooseTheCredentials(t *testing.T) {
	aws := awsWithOrchid(t)
	byProcess, byKeys := aws.AddUser(awstest.User{Name: "by-process"}), aws.AddUser(awstest.User{Name: "by-keys", Account: otherAccount})
	process := newFakeProgram(t, "process", behaviour{
		Stdout: fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}`, byProcess.AccessKeyID, byProcess.SecretAccessKey),
	})
	useAWSConfig(t, "[profile both]\ncredential_process = \""+process.path+"\"\n"+byKeys.INI())
	config := props{"profile": "both"}

	resource, function := newEngine(t, "Kubeconfig", config), newEngine(t, "getKubeconfig", config)
	for authenticator, endpoint := range map[any]string{nil: orchidEndpoint, "awsCli": orchidEndpoint, "eksauth": orchidEndpoint, "pulumi": orchidEndpoint, "iamAuthenticator": otherEndpoint} {
		inputs := lookedUp().with(props{"authenticator": authenticator})
		assert.Equal(t, endpoint, resource.up(record{}, inputs).text("endpoint"), authenticator)
		assert.Equal(t, endpoint, function.invoke(inputs.with(inUse)).text("endpoint"), authenticator)
	}
	assert.Equal(t, resource.up(record{}, lookedUp()).resolved("arn").AsString(), newEngine(t, "getClusterInfo", config).invoke(lookedUp()).text("arn"))

	e := newEngine(t, "getToken", config)
	claims, err := bearer.Read(e.invoke(lookedUp()).text("token"))
	require.NoError(t, err)
	assert.Equal(t, byProcess.AccessKeyID, claims.AccessKeyID)
	assert.Empty(t, e.warnings)
}

func TestAHomeFolderInEnvChoosesTheCredentials(t *testing.T) {
	awsWithOrchid(t)
	for _, variable := range []string{"HOME", "USERPROFILE"} {
		inputs := lookedUp().with(props{"env": props{variable: "/tmp"}})
		assert.Contains(t, kubeconfigs(t).try(record{}, inputs).failures["clusterName"], "give the cluster's ARN")
		kubeconfigs(t).up(record{}, inputs.with(props{"clusterName": orchidARN}))
	}
}

func TestALookUpPassesOnWarnings(t *testing.T) {
	aws := awsWithOrchid(t)
	useAWSConfig(t, "[profile broken]\nnot a setting\n")
	t.Setenv("AWS_PROFILE", "broken")
	keys := aws.AddUser(awstest.User{Name: "provider-keys"})
	e := newEngine(t, "Kubeconfig", props{"accessKey": keys.AccessKeyID, "secretKey": keys.SecretAccessKey})
	e.up(record{}, lookedUp())
	assert.Contains(t, e.warnings, "going on without the AWS files")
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
			require.NoError(t, newEngine(t, function, config).invoke(lookedUp().with(inUseFor(function))).err)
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
