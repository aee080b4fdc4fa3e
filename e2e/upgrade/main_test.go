package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// signers runs each exec block that the stack exports, and returns who AWS says it signs as.
func signers(t *testing.T, world *rig.World, stack *rig.Stack) (arns []string) {
	var outputs struct {
		ExecBlocks []struct {
			Command string
			Args    []string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stack.Pulumi("stack", "output", "--json", "--show-secrets")), &outputs))
	require.NotEmpty(t, outputs.ExecBlocks)
	for _, exec := range outputs.ExecBlocks {
		var credential struct{ Status struct{ Token string } }
		require.NoError(t, json.Unmarshal([]byte(world.Run(exec.Command, exec.Args...)), &credential))
		signer, err := world.AWS.Verify("orchid", "eu-west-1", credential.Status.Token)
		require.NoError(t, err, "%v", exec)
		arns = append(arns, signer.ARN)
	}
	return arns
}

func TestEveryRecordedReleaseUpgradesWithNoReplacement(t *testing.T) {
	releases, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			recorded := func(name string) string { return read(t, filepath.Join("testdata", release.Name(), name)) }
			var settings struct{ Config map[string]string }
			require.NoError(t, yaml.Unmarshal([]byte(recorded("Pulumi.dev.yaml")), &settings))
			aws := rig.StartAWS(t)
			world := newWorld(t, aws, settings.Config["upgrade:certificateAuthorityData"])
			stack := world.YAMLStack(recorded("Pulumi.yaml"))
			// Whichever version the state names, the current build answers.
			world.InstallPlugin("eksauth", release.Name(), rig.Tool(t, "pulumi-resource-eksauth"))
			require.NoError(t, os.WriteFile(filepath.Join(stack.Dir, "Pulumi.dev.yaml"), []byte(recorded("Pulumi.dev.yaml")), 0o600))
			restore := func() (file string) {
				stack.Pulumi("stack", "import", "--file", world.WriteFile("state.json", recorded("state.json")))
				return world.WriteFile("kubeconfig", recorded("kubeconfig"))
			}

			// With the stored exec blocks. The refresh runs the one that has checkSignIn, and would warn.
			file := restore()
			assert.NotContains(t, stack.Refresh("--expect-no-changes").String(), "warning")
			before := signers(t, world, stack)
			stack.Destroy()
			remaining, _ := os.ReadFile(file)
			assert.NotContains(t, string(remaining), "prod", "the marker in the file must still be recognised")

			restore()
			preview := stack.Preview()
			assert.NotContains(t, preview.String(), "warning")
			if release.Name() >= "0.4.0" {
				assert.Empty(t, preview.Changes())
			} else { // Their blocks for our own program take the AWS CLI's order in one update.
				assert.ElementsMatch(t, []string{"update Kubeconfig everything", "update Kubeconfig lookedUp", "update KubeconfigFile file"}, preview.Changes())
				// No API server listens at the recorded address.
				stack.SetProgram(strings.Replace(recorded("Pulumi.yaml"), "waitUntilReady: true", "waitUntilReady: false", 1))
				stack.Up()
				assert.Equal(t, before, signers(t, world, stack))
				assert.Empty(t, stack.Preview().Changes())
			}

			if release.Name() != "0.1.0" { // It had no sync.
				path := world.WriteFile("synced", recorded("synced-kubeconfig"))
				assert.Equal(t, 2, strings.Count(syncBothWays(world, path), "1 unchanged"))
				now := read(t, path)
				assert.Equal(t, 2, strings.Count(now, "ssoStartUrl: "), "the SSO role's context and user name their portal")
				if release.Name() == "0.2.0" { // Its markers gain the keys that they lacked, and nothing else changes.
					now = regexp.MustCompile(`(?m)^ *(ssoStartUrl|endpoint): .*\n`).ReplaceAllString(now, "")
				}
				assert.Equal(t, recorded("synced-kubeconfig"), now)
				aws.DeleteCluster("arn:aws:eks:eu-west-1:111122223333:cluster/orchid")
				syncBothWays(world, path, "--prune")
				assert.NotContains(t, read(t, path), "orchid", "sync's marker must still be recognised")
			}
		})
	}
}

func TestBareSyncRepeatsEveryRecordedRequest(t *testing.T) {
	requests, err := filepath.Glob("testdata/*/sync-request.json")
	require.NoError(t, err)
	require.NotEmpty(t, requests)
	for _, request := range requests {
		world := newWorld(t, rig.StartAWS(t), rig.NewAuthority(t).Base64())
		path := filepath.Join(world.Home, ".kube", "config")
		stored := world.WriteFile(requestFile(path), read(t, request))
		world.Run("eksauth", "sync")
		for _, remembered := range []string{"Admin@orchid", "/opt/eksauth/eksauth", "--auto-login", "--cache"} {
			assert.Contains(t, read(t, path), remembered, request)
		}
		assert.JSONEq(t, read(t, request), strings.ReplaceAll(read(t, stored), path, "/home/you/remembered"), "no part of it is lost")
	}
}

func TestTheProgramUsesEveryResourceAndInput(t *testing.T) {
	type described struct{ InputProperties map[string]any }
	var schema struct {
		Provider  described
		Resources map[string]described
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, rig.Root("schema.json"))), &schema))
	schema.Resources["pulumi:providers:eksauth"] = schema.Provider
	var program struct {
		Resources map[string]struct {
			Type       string
			Properties map[string]any
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "Pulumi.yaml")), &program))
	for _, resource := range program.Resources {
		for name := range resource.Properties {
			delete(schema.Resources[resource.Type].InputProperties, name)
		}
	}
	for token, unused := range schema.Resources {
		assert.Empty(t, unused.InputProperties, token)
	}
}
