package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestTheGoProgramOfGettingStartedDeploys(t *testing.T) {
	source, err := os.ReadFile("main.go")
	require.NoError(t, err)
	_, withoutComment, _ := strings.Cut(string(source), "\n")
	require.Equal(t, rig.ReadPage(t, "docs/guides/getting-started.md").Blocks("go")[0].Code, withoutComment)

	aws := rig.StartAWS(t)
	aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	cluster := rig.StartCluster(t, aws, "orchid")
	rig.NewWorld(t, aws, "eksauth").GoStack("hello", program).Up()
	assert.NotEmpty(t, cluster.UID(t, "greeting"))
	assert.Contains(t, cluster.Accepted(), awstest.RoleARN("deployer"))
}
