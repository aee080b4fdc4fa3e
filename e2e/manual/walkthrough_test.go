package manual_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// newcomer is a machine with Pulumi and eksauth, and an empty folder.
type newcomer struct {
	*rig.World
	cluster *rig.Cluster
	program string
}

func newNewcomer(t *testing.T) *newcomer {
	aws := rig.StartAWS(t)
	for _, role := range []string{"deployer", "operator"} {
		aws.AddRole(awstest.Role{ARN: awstest.RoleARN(role)})
	}
	n := &newcomer{World: rig.NewWorld(t, aws, "eksauth"), cluster: rig.StartCluster(t, aws, "orchid")}
	n.InstallPulumi()
	n.InstallKubernetesProvider()
	return n
}

func (n *newcomer) save(program string) {
	n.program = program
	n.WriteFile("Pulumi.yaml", program)
}

// edit applies a diff of one line for another.
func (n *newcomer) edit(t *testing.T, diff string) {
	before, after, _ := strings.Cut(strings.TrimPrefix(diff, "-"), "\n+")
	require.Contains(t, n.program, before+"\n")
	n.save(strings.Replace(n.program, before+"\n", after, 1))
}

func (n *newcomer) sh(commands string) rig.Output { return n.Try("/bin/sh", "-ec", commands) }

func TestGettingStarted(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	var output rig.Output
	var uids []string
	for _, b := range blocks(t, "docs/guides/getting-started.md", `\w+`) {
		switch b.language {
		case "yaml":
			n.save(b.code)
		case "diff":
			n.edit(t, b.code)
		case "sh":
			output = n.sh(b.code)
			require.Equal(t, strings.Contains(b.code, "# exits 1"), output.ExitCode != 0, "%s\n%s", b.code, output)
			uids = append(uids, n.cluster.UID(t, "greeting"))
		case "text":
			assert.Contains(t, output.Stdout, b.code)
		default:
			t.Fatalf("nothing runs a block of %s", b.language)
		}
	}
	require.NotEmpty(t, uids[0])
	assert.Equal(t, []string{uids[0], uids[0], uids[0], uids[0], ""}, uids)
	assert.Contains(t, n.cluster.Accepted(), awstest.RoleARN("operator"))
}

func TestTheRecipeForCI(t *testing.T) {
	t.Parallel()
	const walkThrough = "docs/guides/getting-started.md"
	recipe := blocks(t, "docs/reference/audit.md", "sh")[0].code
	n := newNewcomer(t)
	// With no protect, only the recipe stands in the way.
	n.save(strings.Replace(blocks(t, walkThrough, "yaml")[0].code, "protect: true", "protect: false", 1))
	n.Run("pulumi", "stack", "init", "dev")
	output := n.sh(recipe)
	require.Zero(t, output.ExitCode, "%s", output)
	uid := n.cluster.UID(t, "greeting")
	require.NotEmpty(t, uid)

	n.edit(t, blocks(t, walkThrough, "diff")[1].code)
	output = n.sh(recipe)
	assert.Equal(t, 1, output.ExitCode)
	assert.Contains(t, output.Stdout, "on the same cluster")
	assert.Equal(t, uid, n.cluster.UID(t, "greeting"))

	for _, broken := range []string{
		n.program + "  mistake: {type: 'eksauth:Kubeconfig'}\n", n.program + "  mistake: {type: 'eksauth:Mistyped'}\n", "not: [a program",
	} {
		n.save(broken)
		output = n.sh(recipe)
		assert.Equal(t, 1, output.ExitCode)
		assert.Regexp(t, "the preview failed|the input is empty", output.String())
	}
}
