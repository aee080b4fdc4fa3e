package audit_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// runJob runs a workflow's steps that have an ID, as GitHub would after an event. It returns the IDs of those that failed,
// the job's summary and its log.
func runJob(t *testing.T, world *rig.World, workflow, event string) (failed []string, summary, log string) {
	var file struct {
		Defaults struct{ Run struct{ Shell string } }
		Jobs     map[string]struct {
			Env   map[string]string
			Steps []struct{ ID, If, Run string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(workflow), &file))
	require.Equal(t, "bash", file.Defaults.Run.Shell, "only then does GitHub set pipefail")
	job, summaryFile := file.Jobs["deploy"], world.WriteFile("summary.md", "")
	world.Setenv("STACK="+job.Env["STACK"], "GITHUB_STEP_SUMMARY="+summaryFile)
	for _, step := range job.Steps {
		if step.ID == "" || strings.Contains(step.If, "github.event_name") && !strings.Contains(step.If, "'"+event+"'") ||
			len(failed) > 0 && !strings.Contains(step.If, "!cancelled()") {
			continue
		}
		output := world.Try("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		if log += output.String(); output.ExitCode != 0 {
			failed = append(failed, step.ID)
		}
	}
	text, err := os.ReadFile(summaryFile)
	require.NoError(t, err)
	return failed, string(text), log
}

// patched applies a page's diff block.
func patched(t *testing.T, text string, diff rig.Block) string {
	var before, after string
	for line := range strings.Lines(diff.Code) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	require.Contains(t, text, before)
	return strings.Replace(text, before, after, 1)
}

func TestTheGuideGatesAPullRequest(t *testing.T) {
	t.Parallel()
	page := rig.ReadPage(t, "docs/guides/gate-pull-request.md")
	program, workflow, diffs := page.Blocks("yaml")[0].Code, page.Blocks("yaml")[1].Code, page.Blocks("diff")
	world := rig.NewWorld(t, aws, "eksauth", "actionlint")
	world.Run("actionlint", world.WriteFile("deploy.yml", workflow))
	for _, name := range []string{"bash", "tee"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		world.Link(name, path)
	}
	world.InstallPulumi()
	world.InstallKubernetesProvider()
	world.WriteFile("Pulumi.yaml", program)
	world.Run("pulumi", "stack", "init", "dev")
	failed, _, log := runJob(t, world, workflow, "push")
	require.Empty(t, failed, log)
	uid := orchid.UID(t, "greeting")
	require.NotEmpty(t, uid)

	for _, broken := range []string{program + "  mistake: {type: 'eksauth:Kubeconfig'}\n", program + "  mistake: {type: 'eksauth:Mistyped'}\n", "not: [a program"} {
		world.WriteFile("Pulumi.yaml", broken)
		failed, _, log = runJob(t, world, workflow, "push")
		assert.Equal(t, []string{"preview", "audit"}, failed)
		assert.Regexp(t, "The preview failed|the input is empty", log)
	}

	// A pull request's job may sign in, and do nothing.
	previewer := aws.AddUser(awstest.User{Name: "previewer"})
	orchid.Allow(previewer.ARN, "previewer")
	world.Setenv(previewer.Env()...)
	world.WriteFile("Pulumi.yaml", patched(t, program, diffs[0]))
	failed, summary, _ := runJob(t, world, workflow, "pull_request")
	assert.Contains(t, orchid.Accepted(), previewer.ARN)
	assert.Equal(t, []string{"audit"}, failed)
	assert.Contains(t, summary, "To approve: `--allow namespace-changed:greeting`")
	assert.Equal(t, uid, orchid.UID(t, "greeting"))
	page.Run(world)

	approved := patched(t, workflow, diffs[1])
	failed, _, log = runJob(t, world, approved, "pull_request")
	require.Empty(t, failed, log)
	assert.Equal(t, uid, orchid.UID(t, "greeting"))

	world.Setenv(aws.Developer.Env()...)
	failed, summary, log = runJob(t, world, approved, "push")
	require.Empty(t, failed, log)
	assert.Contains(t, summary, "allowed: `namespace-changed`")
	assert.Empty(t, orchid.UID(t, "greeting"))
	assert.True(t, slices.ContainsFunc(orchid.ConfigMaps(t), func(o rig.Object) bool { return o.Namespace == "blue" && o.Name == "greeting" }))

	failed, summary, log = runJob(t, world, approved, "push")
	assert.Empty(t, failed)
	assert.Contains(t, summary, "1 object kept")
	assert.Contains(t, log, "matches no finding")
}
