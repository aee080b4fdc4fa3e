package provider

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// givesATokenOf returns a program that prints a real token, since STS judges it.
func givesATokenOf(t *testing.T, config props) behaviour {
	token := newEngine(t, "getToken", config).invoke(lookedUp()).text("token")
	return behaviour{Stdout: `{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "` + token + `"}}`}
}

func TestCheckSignInFailsForKeysThatSTSRefuses(t *testing.T) {
	awsWithOrchid(t)
	program := newFakeProgram(t, "aws", givesATokenOf(t, props{"accessKey": "AKIAREVOKED0EXAMPLE0", "secretKey": "revoked"}))
	result := kubeconfigs(t).preview(record{}, orchid().with(props{"command": program.path, "checkSignIn": true}))
	assert.Contains(t, result.failures["checkSignIn"], "STS")
}

func TestCheckSignIn(t *testing.T) {
	aws := awsWithOrchid(t)
	givesAToken := givesATokenOf(t, nil)
	program := newFakeProgram(t, "aws", givesAToken)
	unchecked := orchid().with(props{"command": program.path})
	checked := unchecked.with(props{"checkSignIn": true})

	kubeconfigs(t).up(record{}, unchecked)
	for _, name := range []string{"roleArn", "clusterName", "checkSignIn"} {
		assert.Empty(t, kubeconfigs(t).preview(record{}, checked.with(props{name: unknown})).failures)
	}
	assert.Empty(t, program.runs())

	e := kubeconfigs(t)
	var group sync.WaitGroup
	for _, change := range []props{nil, {"contextName": "a"}, {"endpoint": otherEndpoint}, {"roleArn": deployerRole}, {"roleArn": deployerRole, "userName": "b"}} {
		group.Go(func() { assert.Empty(t, e.try(record{}, checked.with(change)).failures) })
	}
	group.Wait()
	old := e.up(record{}, checked).record
	require.Len(t, program.runs(), 2, "one for each distinct exec block")
	assert.Contains(t, program.runs()[0], `"interactive":false`)
	assert.Equal(t, 2, aws.Count(""))

	program.set(behaviour{Stderr: "Error when retrieving token from sso: Token has expired and refresh failed\n", ExitCode: 255})
	aws.DeleteCluster(orchidARN)
	for name, result := range map[string]outcome{
		"a preview with no change": kubeconfigs(t).preview(old, checked),
		"an update":                kubeconfigs(t).try(old, checked.with(props{"contextName": "a"})),
		"an unknown endpoint":      kubeconfigs(t).preview(record{}, checked.with(props{"endpoint": unknown, "region": "eu-west-1"})),
		"a look-up that fails":     kubeconfigs(t).preview(record{}, checked.with(props{"endpoint": nil, "region": "eu-west-1"})),
		"a secret input":           kubeconfigs(t).preview(old, checked.with(props{"clusterName": secret("orchid")})),
	} {
		assert.Regexp(t, "(?s)Token has expired.*sign in again", result.failures["checkSignIn"], name)
	}

	e = kubeconfigs(t)
	refreshed, err := e.refresh(old)
	require.NoError(t, err)
	assert.Equal(t, old, refreshed)
	assert.Regexp(t, "checkSignIn: .*Token has expired", e.warnings)

	program.set(givesAToken)
	require.NoError(t, kubeconfigs(t).destroy(old))
	assert.Empty(t, program.runs())
}
