package stack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// listAs lists a cluster in a region of the test's own, and returns the inputs that look it up there.
func listAs(region string, record awstest.Cluster) inputs {
	record.Region = region
	aws.PutCluster(record)
	return inputs{"clusterName": record.Name, "region": region, "authenticator": "eksauth"}
}

func TestALookedUpClusterChangesUnderAnUnchangedProgram(t *testing.T) {
	t.Parallel()
	const region = "eu-north-1"
	lookedUp := listAs(region, orchid.Record())
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["rotating"] = unit{inputs: lookedUp}
	stack.units["following"] = unit{inputs: lookedUp.with(inputs{"followCaRotation": true}), wired: true}
	stack.units["in-use"] = safe(unit{inputs: lookedUp})
	uids := stack.deploy(t)

	rotated := orchid.Record()
	rotated.CA = orchid.CA.PEM + elsewhere.CA.PEM
	listAs(region, rotated)
	up := stack.Up()
	assert.Equal(t, []string{"update Kubeconfig following", "update Kubeconfig in-use", "update kubernetes following", "update kubernetes in-use"}, up.Changes())
	assert.Contains(t, up.Warnings("rotating"), "EKS has a new CA")
	assert.Empty(t, up.Warnings("following")+up.Warnings("in-use"))
	for name, uid := range uids {
		assert.Equal(t, kept, fateOf(t, name, uid))
	}

	listAs(region, elsewhere.Record()) // The same name, re-created.
	assert.Contains(t, stack.Up().Changes(), "replace Kubeconfig rotating")
	for name, uid := range uids {
		assert.Equal(t, moved, fateOf(t, name, uid))
	}
}

func TestWhoSignsAndWhoLooks(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "aws", "kubectl")
	onlyAssumes := aws.AddUser(awstest.User{Name: "only-assumes", Allow: []string{"sts:AssumeRole"}})
	staging := aws.AddUser(awstest.User{Name: "staging"})
	world.WriteFile(".aws/credentials", "[a]\n"+onlyAssumes.INI()+"\n[b]\n"+aws.Developer.INI()+"\n[staging]\n"+staging.INI())
	world.DropKeys()
	world.Setenv("AWS_PROFILE=a")

	lookedUp := inputs{"clusterName": "orchid", "region": "eu-west-1"}
	stack := newFleet(world)
	stack.units["by-role"] = unit{inputs: lookedUp.with(inputs{"roleArn": newRole("looker")})}
	stack.units["by-profile"] = unit{inputs: lookedUp.with(inputs{"profile": "staging"})}
	stack.deploy(t)

	world.Setenv("AWS_PROFILE=b", "AWS_REGION=sa-east-1")
	assert.Empty(t, stack.Preview().Changes())

	world.Unsetenv("AWS_PROFILE", "AWS_REGION")
	world.Setenv(aws.Developer.Env()...)
	world.Setenv("KUBECONFIG=" + world.WriteFile("kubeconfig", stack.Outputs()["by-profile"].(string)))
	for _, ambient := range [][]string{nil, {"AWS_REGION=cn-north-1", "AWS_DEFAULT_REGION=cn-north-1"}} {
		world.Setenv(ambient...)
		assert.Contains(t, world.Run("kubectl", "auth", "whoami"), staging.ARN, "%v", ambient)
	}
	// The control: with the ambient region in the exec block's place, the cluster refuses the token.
	token := world.Run("aws", "eks", "get-token", "--cluster-name", "orchid", "--query", "status.token", "--output", "text")
	_, err := aws.Verify("orchid", "eu-west-1", token[:len(token)-1])
	assert.ErrorContains(t, err, "cn-north-1")
}

const lookupProgram = `
name: lookup
runtime: yaml
resources:
  kc:
    type: eksauth:Kubeconfig
    properties: {clusterName: orchid, region: eu-west-1}
outputs:
  endpoint: ${kc.endpoint}
`

// ownAWS starts a stand-in that a test may break, with a cluster that nothing connects to.
func ownAWS(t *testing.T) (*rig.World, string) {
	own := rig.StartAWS(t)
	return rig.NewWorld(t, own, "aws"), own.PutCluster(orchid.Record())
}

func TestTheClusterAndTheCredentialsAreGone(t *testing.T) {
	t.Parallel()
	world, arn := ownAWS(t)
	stack := world.YAMLStack(lookupProgram)
	stack.Up()

	world.AWS.DeleteCluster(arn)
	preview := stack.Preview()
	assert.Empty(t, preview.Changes())
	assert.Contains(t, preview.Warnings("kc"), "keeping the endpoint and CA of the last update")

	world.DropKeys()
	world.AWS.ResetCalls()
	stack.Refresh("--expect-no-changes")
	require.Equal(t, []string{"delete Kubeconfig kc"}, stack.Destroy().Changes())
	assert.Zero(t, world.AWS.Count(""))
}
