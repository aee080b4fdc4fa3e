package provider

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

func TestGetKubeconfigRefusesWhatOnlyTheResourceCanDo(t *testing.T) {
	result := newEngine(t, "getKubeconfig", nil).invoke(orchid().with(props{"waitUntilReady": true, "roleArn": 1}))
	assert.Equal(t, map[string]string{
		"waitUntilReady": "waitUntilReady is not an input here; remove it, or check its spelling against the reference",
		"roleArn":        "roleArn has the wrong type; give a string",
	}, result.failures)
}

func TestGetToken(t *testing.T) {
	aws := awsWithOrchid(t)
	t.Setenv("AWS_REGION", "sa-east-1")
	keys := aws.AddUser(awstest.User{Name: "provider-keys"})
	e := newEngine(t, "getToken", props{"accessKey": keys.AccessKeyID, "secretKey": keys.SecretAccessKey})

	result := e.invoke(props{"clusterName": orchidARN})
	require.NoError(t, result.err)
	assert.True(t, result.outputs.Get("token").Secret())
	claims, err := bearer.Read(result.text("token"))
	require.NoError(t, err)
	assert.Equal(t, []string{keys.AccessKeyID, "eu-west-1"}, []string{claims.AccessKeyID, claims.Region})
	expires, err := time.Parse(time.RFC3339, result.text("expiresAt"))
	require.NoError(t, err)
	assert.WithinRange(t, expires, claims.SignedAt.Add(10*time.Minute), claims.SignedAt.Add(bearer.Lifetime))

	require.NoError(t, e.invoke(props{"clusterName": orchidARN, "roleArn": aws.AddRole(awstest.Role{ARN: deployerRole, ExternalID: "abc"}), "externalId": "abc"}).err)
	assert.Equal(t, keys.ARN, aws.Calls("AssumeRole")[0].Caller)

	failed := e.invoke(props{"clusterName": "orchid", "sessionName": "ci"})
	assert.Contains(t, failed.failures, "region")
	assert.Contains(t, failed.failures, "sessionName")
}

func TestGetClusterInfoIsNeverStale(t *testing.T) {
	aws := awsWithOrchid(t)
	e := newEngine(t, "getClusterInfo", nil)
	resource := &engine{t: t, server: e.server, urn: kubeconfigs(t).urn}
	for _, status := range []string{"ACTIVE", "UPDATING", "ACTIVE"} {
		cluster := orchidRecord()
		cluster.Status = status
		aws.PutCluster(cluster)
		resource.up(record{}, lookedUp())
		assert.Equal(t, status, e.invoke(lookedUp()).text("status"))
	}
	assert.Equal(t, 4, aws.Count("DescribeCluster"), "one for each call, and one for all the Kubeconfigs")

	aws.DeleteCluster(orchidARN)
	assert.ErrorContains(t, e.invoke(lookedUp()).err, "orchid")
}
