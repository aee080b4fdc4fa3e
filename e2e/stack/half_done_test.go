package stack_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// halfDone deploys a ConfigMap and a Helm release, and then replaces their provider on the same cluster. The update makes
// the ConfigMap's new copy, and fails at the release. It gets that far because clusterIdentifierInUse is set, falsely.
func halfDone(t *testing.T, name string) (stack *fleet, uids map[string]string, original unit) {
	world := rig.NewWorld(t, aws, "eksauth")
	world.WriteFile("chart/templates/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}\n")
	chart := filepath.Dir(world.WriteFile("chart/Chart.yaml", "{apiVersion: v2, name: map, version: 1.0.0}\n"))
	stack, original = newFleet(world), promised(unit{inputs: given(orchid), hazards: hazards{chart: chart}})
	stack.units[name] = original
	uids = stack.deploy(t)
	uids[name+"-release"] = orchid.UID(t, name+"-release")
	require.NotEmpty(t, uids[name+"-release"])

	stack.units[name] = unit{inputs: original.inputs.with(inputs{caData: orchid.CA.PEM + elsewhere.CA.PEM}), hazards: original.hazards}
	require.Contains(t, stack.Try("up").String(), "cannot re-use a name that is still in use")
	return stack, uids, original
}

func TestARetryAfterAHalfDoneReplacementDeletes(t *testing.T) {
	t.Parallel()
	stack, uids, _ := halfDone(t, "retried")
	assert.Equal(t, "half-done", stack.audit(t, stack.Export()).on("retried").ID)

	preview := stack.previewForAudit()
	assert.Empty(t, preview.Changes(), "the control: Pulumi shows nothing to fear")
	assert.Empty(t, preview.Warnings("retried"))
	audited := stack.audit(t, preview.Stdout)
	assert.True(t, audited.failed)
	assert.Equal(t, "half-done", audited.on("retried").ID)

	audited = stack.audit(t, stack.Preview("--json", "--show-sames").Stdout)
	assert.True(t, audited.failed)
	assert.Equal(t, []string{"add --show-replacement-steps to the preview"}, audited.on("retried-release").Fix)

	stack.Up()
	assert.Equal(t, deleted, fateOf(t, "retried", uids["retried"]))
}

// The steps in docs/guides/troubleshooting.md.
func TestTheWayOutOfAHalfDoneReplacement(t *testing.T) {
	t.Parallel()
	stack, uids, original := halfDone(t, "mended")
	changed := stack.units["mended"]
	stack.units["mended"] = original
	assert.Equal(t, "same-cluster", stack.audit(t, stack.previewForAudit().Stdout).on("mended-release").ID, "putting the program back is no cure")
	stack.units["mended"] = changed

	var state map[string]any
	require.NoError(t, json.Unmarshal([]byte(stack.Export()), &state))
	deployment := state["deployment"].(map[string]any)
	deployment["resources"] = slices.DeleteFunc(deployment["resources"].([]any), func(item any) bool {
		resource := item.(map[string]any)
		return resource["delete"] == true && strings.HasPrefix(resource["type"].(string), "kubernetes:")
	})
	mended, err := json.Marshal(state)
	require.NoError(t, err)
	stack.Pulumi("stack", "import", "--file", stack.World.WriteFile("state.json", string(mended)))

	assert.False(t, stack.audit(t, stack.previewForAudit().Stdout).failed)
	stack.Up()
	for name, uid := range uids {
		assert.Equal(t, kept, fateOf(t, name, uid), name)
	}
	assert.Equal(t, []string{"no-identifier", "no-protect"}, stack.audit(t, stack.Export()).of("mended"))
}

// This is what the wait of a move prevents, so the test turns that off.
func TestARetryAfterAFailedMoveMovesNothing(t *testing.T) {
	t.Parallel()
	role := inputs{"roleArn": newRole("unmoved"), "waitUntilReady": false}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["unmoved"] = unit{inputs: given(orchid).with(role), wired: true}
	uids := stack.deploy(t)

	elsewhere.Refuse(role["roleArn"].(string))
	stack.units["unmoved"] = unit{inputs: given(elsewhere).with(role), wired: true}
	require.NotZero(t, stack.Try("up").ExitCode)
	elsewhere.Allow(role["roleArn"].(string), "deployer", "system:masters")

	audited := stack.audit(t, stack.previewForAudit().Stdout)
	assert.True(t, audited.failed)
	assert.Equal(t, "not-moved", audited.on("unmoved").ID)
	stack.Up()
	assert.Equal(t, kept, fateOf(t, "unmoved", uids["unmoved"]))

	stack.Up("--refresh")
	assert.NotEmpty(t, elsewhere.UID(t, "unmoved"))
}
