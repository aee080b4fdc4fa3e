package stack_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
)

// previewForAudit runs the preview that the docs give, which may fail.
func (f *fleet) previewForAudit(flags ...string) rig.Result {
	return f.Try("preview", append(strings.Fields(audit.PreviewCommand)[2:], flags...)...)
}

// stepsOf cuts a fleet's preview down to one unit's steps, less those of some operations.
func stepsOf(t *testing.T, preview rig.Result, name string, without ...string) string {
	var digest struct {
		Steps []json.RawMessage `json:"steps"`
	}
	require.NoError(t, json.Unmarshal([]byte(preview.Stdout), &digest))
	digest.Steps = slices.DeleteFunc(digest.Steps, func(raw json.RawMessage) bool {
		var step struct{ Op, URN string }
		require.NoError(t, json.Unmarshal(raw, &step))
		return !strings.HasSuffix(strings.TrimSuffix(step.URN, "-second"), "::"+name) || slices.Contains(without, step.Op)
	})
	cut, err := json.Marshal(digest)
	require.NoError(t, err)
	return string(cut)
}

type audited struct {
	audit.Report
	// failed is set if the exit code was 1.
	failed bool
}

func (f *fleet) audit(t *testing.T, input string) audited {
	t.Helper()
	command := f.World.Command("eksauth", "audit", "--json")
	command.Stdin = strings.NewReader(input)
	output := rig.Capture(t, command)
	result := audited{failed: output.ExitCode == 1}
	require.NoError(t, json.Unmarshal([]byte(output.Stdout), &result.Report), "%s", output)
	return result
}

// on returns the finding that names a workload, if one does.
func (a audited) on(name string) audit.Finding {
	for _, f := range a.Findings {
		for _, workload := range f.Workloads {
			if strings.HasSuffix(string(workload), "::"+name) {
				return f
			}
		}
	}
	return audit.Finding{}
}

// of returns the IDs of the findings on a provider.
func (a audited) of(name string) (ids []string) {
	for _, f := range a.Findings {
		if strings.HasSuffix(string(f.Provider), "::"+name) {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

func TestAuditOfAStack(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	guarded := func(change inputs) unit {
		return unit{inputs: given(orchid).with(change), wired: true, hazards: hazards{protectProvider: true}}
	}
	stack.units = map[string]unit{
		"export-bare":   {inputs: given(orchid)},
		"export-tunnel": guarded(inputs{"connectVia": orchid.Alias}),
		"export-secret": guarded(inputs{"endpoint": secret(orchid.Endpoint)}),
	}
	stack.deploy(t)

	hidden, shown := stack.audit(t, stack.Export()), stack.audit(t, stack.Pulumi("stack", "export", "--show-secrets"))
	assert.False(t, hidden.failed || shown.failed)
	require.Len(t, shown.Providers, 3)
	assert.Equal(t, 1, shown.Providers[0].Workloads)
	assert.Equal(t, []string{"no-identifier", "no-protect"}, shown.of("export-bare"))
	assert.Empty(t, shown.of("export-tunnel"))
	assert.Empty(t, shown.of("export-secret"))
	assert.Equal(t, []string{"not-read"}, hidden.of("export-secret"))
}

func TestADeleteFirstReplacementUpstream(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["delete-first"] = unit{inputs: given(orchid), wired: true}
	stack.deploy(t)

	otherName := given(orchid).with(inputs{"clusterName": "lily", "outpostClusterId": "orchid"})
	stack.units["delete-first"] = unit{inputs: otherName, wired: true, hazards: hazards{deleteFirst: true}}
	audited := stack.audit(t, stack.previewForAudit().Stdout)
	assert.True(t, audited.failed)
	assert.Equal(t, "same-cluster", audited.on("delete-first").ID)
	assert.Equal(t, []string{"deleteBeforeReplace"}, audited.on("delete-first").Fields)

	// Pulumi 3.277 then fails, having closed the provider that it needs for the deletion.
	assert.Contains(t, stack.Try("up").Steps, rig.Step{Op: "delete-replaced", Type: "kubernetes:core/v1:ConfigMap", Name: "delete-first"})
}

func TestAuditOfADefaultProvider(t *testing.T) {
	t.Parallel()
	stack := &fleet{Stack: rig.NewWorld(t, aws, "eksauth").YAMLStack(`{name: plain, runtime: yaml,
		resources: {by-default: {type: "kubernetes:core/v1:ConfigMap", properties: {metadata: {name: by-default}}}}}`)}
	kubeconfig := stack.World.Run("eksauth", "update-kubeconfig", "--name", "orchid", "--region", "eu-west-1", "--dry-run")
	stack.SetConfig("kubernetes:kubeconfig=" + kubeconfig)
	stack.Up()
	assert.False(t, stack.audit(t, stack.previewForAudit("--refresh").Stdout).failed)
	assert.Equal(t, []string{"no-identifier", "no-protect"}, stack.audit(t, stack.Export()).of("default"))

	stack.SetConfig("kubernetes:kubeconfig=" + strings.Replace(kubeconfig, orchid.Endpoint, orchid.Alias, 1))
	audited := stack.audit(t, stack.previewForAudit("--refresh").Stdout)
	assert.True(t, audited.failed)
	assert.Contains(t, audited.on("by-default").Detail, "Pulumi leaves default providers out")
}
