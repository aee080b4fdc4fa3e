package doctor_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func clusterInfoProgram(arguments string) string {
	return `
name: info
runtime: yaml
outputs:
  info:
    fn::invoke:
      function: eksauth:getClusterInfo
      arguments: ` + arguments
}

func TestGetClusterInfo(t *testing.T) {
	p := newPatient(t)
	p.InstallPulumi()
	p.record.Version, p.record.AuthenticationMode = "1.99", "API_AND_CONFIG_MAP"
	p.record.OIDCIssuer = "https://oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C"
	aws.PutCluster(p.record)
	// The user may only assume the role, so the look-up must go through it.
	p.signAs(aws.AddUser(awstest.User{Name: "ann", Account: p.record.Account, Allow: []string{"sts:AssumeRole"}}))
	role := aws.AddRole(awstest.Role{ARN: p.role("reader")})

	stack := p.YAMLStack(clusterInfoProgram(fmt.Sprintf("{clusterName: %q, roleArn: %q}", p.record.ARN(), role)))
	stack.Up()
	assert.Equal(t, map[string]any{
		"arn": p.record.ARN(), "status": "ACTIVE", "version": "1.99", "authenticationMode": "API_AND_CONFIG_MAP",
		"oidcIssuer":          p.record.OIDCIssuer,
		"oidcIssuerDualStack": "https://oidc-eks.eu-west-1.api.aws/id/0A1B2C",
		"kubectlVersions":     []any{"1.98", "1.99", "1.100"},
	}, stack.Outputs()["info"])

	aws.PutCluster(awstest.Cluster{Name: "outside", Account: p.record.Account, ConnectorActivationCode: "hunter2"})
	p.Setenv("AWS_REGION=" + awstest.Region)
	for want, arguments := range map[string]string{
		"allow eks:DescribeCluster":    `{clusterName: orchid, region: eu-west-1}`,
		"nothing else names it":        `{clusterName: orchid}`,
		`cluster "fern" was not found`: fmt.Sprintf(`{clusterName: fern, region: eu-west-1, roleArn: %q}`, role),
		"EKS Connector":                fmt.Sprintf(`{clusterName: outside, region: eu-west-1, roleArn: %q}`, role),
		"but these credentials find":   fmt.Sprintf(`{clusterName: %q, roleArn: %q}`, orchid.ARN, role),
	} {
		stack.SetProgram(clusterInfoProgram(arguments))
		result := stack.Try("preview")
		assert.NotZero(t, result.ExitCode, want)
		assert.Contains(t, result.String(), want)
		assert.NotContains(t, result.String(), "hunter2")
	}
}

func TestWaitUntilReadyTimesOutWithTheDiagnosis(t *testing.T) {
	p := newPatient(t)
	p.InstallPulumi()
	p.evict()
	aws.PutCluster(p.record)
	result := p.YAMLStack(`
name: wait
runtime: yaml
resources:
  kc:
    type: eksauth:Kubeconfig
    properties: {clusterName: orchid, region: eu-west-1, authenticator: eksauth, waitUntilReady: true}
    options:
      customTimeouts: {create: 3s}
`).Try("up")
	require.NotZero(t, result.ExitCode)
	assert.Contains(t, result.String(), "access-entry: authentication mode API: "+p.keys.ARN+" has no access entry")
	assert.Contains(t, result.String(), "new aws.eks.AccessEntry(")
}
