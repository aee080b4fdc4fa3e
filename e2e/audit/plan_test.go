package audit_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func TestAuditForetellsWhenAPlanIsRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after app
		unknownRole   bool
		refused       bool
	}{
		"chart":            {before: app{form: helmChart}, after: app{form: helmChart, unknownValue: true}, refused: true},
		"auto-named-alias": {before: app{form: autoNamed}, after: app{form: autoNamed, suffix: "-new", aliased: true, value: "second"}},
		"fixed-alias":      {before: app{form: plain}, after: app{form: plain, suffix: "-new", aliased: true, value: "second"}, refused: true},
		"no-namespace":     {before: app{form: plain}, after: app{form: plain}, unknownRole: true, refused: true},
		"alias-alone":      {before: app{form: plain}, after: app{form: plain, suffix: "-new", aliased: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.before.id, c.after.id = "plan-"+name, "plan-"+name
			current := program{[]provider{{name: "prod", identifier: "ours"}}, []app{c.before}}
			world := rig.NewWorld(t, aws, "eksauth")
			stack := world.GoStack("shop", current.run)
			stack.Up()

			current.providers[0].unknown, current.apps[0] = c.unknownRole, c.after
			plan := filepath.Join(t.TempDir(), "plan.json")
			result := runAudit(t, world, stack.Preview(append([]string{"--save-plan", plan}, previewFlags...)...).Stdout)
			assert.Equal(t, c.after.unknownValue, result.exitCode == 1, "only what is hidden fails")
			assert.Equal(t, c.refused, len(result.PlanBreaks) > 0, fmt.Sprint(result.PlanBreaks))
			update := stack.Try("up", "--plan", plan)
			assert.Equal(t, c.refused, update.ExitCode != 0, "%s", update)
			if c.refused {
				assert.Regexp(t, "violates plan|not allowed by the plan", update.String())
			}
		})
	}
}
