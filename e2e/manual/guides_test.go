package manual_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestGettingStarted(t *testing.T) {
	r := newReader(t, "getting-started.md")
	r.follow("1.", "2.")
	uid := r.uid()
	require.NotEmpty(t, uid)
	r.follow("3.", "4.")
	assert.Equal(t, uid, r.uid())
	r.follow("5.")
	assert.Empty(t, r.uid())
	assert.Contains(t, r.cluster.Accepted(), awstest.RoleARN("operator"))
}

func TestRotatingARole(t *testing.T) {
	r := newReader(t, "rotate-role.md")
	uid := r.deploy(startingProgram(t))
	r.follow("2.")
	assert.Contains(t, r.cluster.Accepted(), awstest.RoleARN("operator"))

	// The way back from a role that was removed while the state still named it.
	r.cluster.Refuse(awstest.RoleARN("operator"))
	r.save(startingProgram(t))
	r.follow("3.")
	assert.Equal(t, uid, r.uid())
	state := r.Run("pulumi", "stack", "export")
	assert.NotContains(t, state, "role/operator")
	assert.Contains(t, state, uid)
}

func TestMovingToANewCluster(t *testing.T) {
	r := newReader(t, "new-cluster.md")
	lily := rig.StartCluster(t, r.AWS, "lily")
	r.guide.StandsFor("https://9Z8Y7X.gr7.eu-west-1.eks.amazonaws.com", lily.Endpoint)
	r.deploy(startingProgram(t))
	r.follow("1.", "2.", "3.", "4.", "5.")
	assert.Empty(t, r.uid())
	assert.NotEmpty(t, lily.UID(t, "greeting"))
	assert.Contains(t, r.Run("pulumi", "stack", "export"), `"protect": true`)
}

func TestMovingToAClusterOfTheSameName(t *testing.T) {
	r := newReader(t, "new-cluster.md")
	uid := r.deploy(startingProgram(t))
	successor := rig.StartCluster(t, r.AWS, "orchid")
	r.follow("1.")
	assert.Equal(t, uid, r.uid(), "nothing has moved before the audit")

	r.save(patched(t, r.program, strings.Replace(r.guide.Section("2.").Blocks("diff")[0].Code, "lily", "orchid", 1)))
	// Between clusters of one name, only EKS's own hosts are proof, and the rig's clusters are on loopback.
	audited := r.audit()
	assert.Equal(t, 1, audited.ExitCode, audited)
	assert.Contains(t, audited.Stdout, "--allow cannot-tell:greeting")
	r.follow("4.", "5.")
	assert.Empty(t, r.uid())
	assert.NotEmpty(t, successor.UID(t, "greeting"))
}

func TestRenamingAWorkload(t *testing.T) {
	r := newReader(t, "rename-workload.md")
	uid := r.deploy(startingProgram(t))
	r.follow("1.", "2.", "3.")
	assert.Equal(t, uid, r.uid())
	assert.Contains(t, r.Run("pulumi", "stack", "export"), "ConfigMap::welcome")
}

func TestRenamingAChart(t *testing.T) {
	r := newReader(t, "rename-workload.md")
	r.WriteFile("chart/Chart.yaml", "{apiVersion: v2, name: settings, version: 1.0.0}\n")
	r.WriteFile("chart/templates/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}\n")
	r.givens, _, _ = strings.Cut(startingProgram(t), "const provider")
	uid := r.deploy(r.guide.Section("Renaming a Chart").Blocks("ts")[0].Code)

	// The control: with an alias in place of the prefix, the update would delete the object.
	r.save(strings.NewReplacer(`Chart("greeting", {`, `Chart("welcome", { name: "greeting",`,
		"{ provider }", `{ provider, aliases: [{ name: "greeting" }] }`).Replace(r.program))
	aliased := r.audit()
	assert.Equal(t, 1, aliased.ExitCode, aliased)
	assert.Contains(t, aliased.Stdout, `set resourcePrefix`)

	r.follow("Renaming a Chart")
	assert.Equal(t, uid, r.uid())
}

// The cluster's second address stands in for the tunnel.
func TestATunnel(t *testing.T) {
	r := newReader(t, "tunnel.md")
	r.guide.StandsFor("https://localhost:8443", r.cluster.Alias)
	uid := r.deploy(startingProgram(t))
	r.follow("2.", "3.")
	assert.Equal(t, uid, r.uid())
	assert.Contains(t, r.Run("pulumi", "stack", "export"), r.cluster.Alias)
}
