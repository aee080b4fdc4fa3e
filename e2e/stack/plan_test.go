package stack_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	schema "github.com/pulumieksauth/pulumi-eksauth"
	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const eksEndpoint = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"

// kubeconfigStack is a stack of Kubeconfigs alone. A plan covers their outputs too, as each is a stack output.
func kubeconfigStack(world *rig.World, units map[string]unit) *rig.Stack {
	return world.GoStack("plans", func(ctx *pulumi.Context) error {
		for name, u := range units {
			kc, err := u.declareKubeconfig(ctx, name)
			if err != nil {
				return err
			}
			ctx.Export(name, kc.Kubeconfig)
			ctx.Export(name+" identifier", kc.ClusterIdentifier)
			ctx.Export(name+" exec", kc.Exec)
		}
		return nil
	})
}

func kubeconfigInputNames(t *testing.T) (names []string) {
	var parsed struct {
		Resources map[string]struct{ InputProperties map[string]any }
	}
	require.NoError(t, json.Unmarshal(schema.Schema, &parsed))
	for name := range parsed.Resources["eksauth:index:Kubeconfig"].InputProperties {
		names = append(names, name)
	}
	return names
}

func TestASavedPlanHoldsForEachUnknownInput(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, rig.StartAWS(t), "eksauth")
	role := world.AWS.AddRole(awstest.Role{ARN: awstest.RoleARN("planner")})
	arn := world.AWS.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: eksEndpoint, CA: orchid.CA.PEM, OutpostID: "9f6b2c1e"})
	samples := inputs{
		"clusterName": arn, "endpoint": eksEndpoint, caData: orchid.CA.Base64(), "region": "eu-west-1", "outpostClusterId": "9f6b2c1e",
		"authenticator": "eksauth", "profile": "ops", "roleArn": role, "externalId": "abc", "sessionName": "ci", "sourceIdentity": "ci",
		"sessionTags": map[string]string{"team": "a"}, "durationSeconds": 900, "command": "eksauth", "wrapper": []string{"/usr/bin/env"},
		"env": map[string]string{"AWS_SESSION_TOKEN": "abcd"}, "execApiVersion": "v1", "interactiveMode": "Never", "connectVia": "localhost:8443",
		"tlsServerName": "kubernetes", "proxyUrl": "http://me:abcd@127.0.0.1:1", "systemTrust": false, "contextName": "c",
		"clusterEntryName": "k", "userName": "u", "lookupRoleArn": role, "followCaRotation": true, "waitUntilReady": false, "checkSignIn": true,
		inUse: true, "assumeRoles": []any{map[string]any{"roleArn": role}},
	}
	world.WriteFile(".aws/credentials", "[ops]\n"+world.AWS.Developer.INI())
	signer := inputs{"authenticator": "eksauth", "roleArn": role}
	// Neither has a region, which is for Check to find.
	bases := map[string]inputs{
		"given":     signer.with(inputs{"clusterName": "orchid", "endpoint": eksEndpoint, caData: orchid.CA.Base64()}),
		"looked up": signer.with(inputs{"clusterName": arn}),
	}
	units := map[string]unit{
		"an unknown name":          {inputs: inputs{"clusterName": unknownInPreview("orchid"), "region": "eu-west-1"}},
		"an unknown configuration": {inputs: inputs{"clusterName": "orchid"}, providerRegion: "eu-west-1", providerUnknown: true},
		"an unknown credential":    {inputs: bases["given"].with(inputs{"env": inputs{"AWS_SESSION_TOKEN": unknownInPreview("abcd"), "A": "b"}})},
	}
	for kind, base := range bases {
		for _, name := range kubeconfigInputNames(t) {
			require.Contains(t, samples, name)
			change := inputs{name: unknownInPreview(samples[name])}
			if name == "assumeRoles" {
				change["roleArn"] = nil
			}
			units[kind+", unknown "+name] = unit{inputs: base.with(change)}
			if _, needed := base[name]; !needed {
				units[kind+", no "+name] = unit{inputs: base.with(inputs{name: unknownInPreview(nil)})}
			}
		}
	}
	stack := kubeconfigStack(world, units)
	preview, _ := stack.UpByPlan()
	assert.Regexp(t, `given, unknown endpoint identifier *: \[unknown\]`, preview.Stdout, "the control")
	outputs := stack.Outputs()
	for name := range units {
		assert.Contains(t, outputs[name], "server: ", name)
	}

	// Now on existing resources, where an unknown name, endpoint or configuration is another matter.
	for name, u := range units {
		if u.providerUnknown || strings.HasSuffix(name, " endpoint") || strings.HasSuffix(name, " name") ||
			name == "looked up, unknown clusterName" || name == "looked up, no region" || name == "looked up, unknown region" {
			u.providerUnknown, u.inputs = false, u.inputs.known()
			units[name] = u
		}
	}
	preview, up := stack.UpByPlan()
	assert.Contains(t, preview.Changes(), "update Kubeconfig looked up, unknown roleArn")
	assert.Empty(t, up.Changes())
}

// known returns the inputs with none unknown.
func (in inputs) known() inputs {
	known := inputs{}
	for name, value := range in {
		if unknown, ok := value.(delayed); ok {
			value = unknown.value
		}
		known[name] = value
	}
	return known
}

func TestASavedPlanHoldsWhenTheLookUpLearnsMore(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, rig.StartAWS(t), "aws")
	reader := world.AWS.AddRole(awstest.Role{ARN: awstest.RoleARN("reader")})
	endpointOf := func(name string) string { return fmt.Sprintf("https://%s.gr7.eu-west-1.eks.amazonaws.com", name) }
	list := func(name, ca string) {
		world.AWS.PutCluster(awstest.Cluster{Name: name, Endpoint: endpointOf(name), CA: ca})
	}
	named := func(name any) inputs { return inputs{"clusterName": name, "region": "eu-west-1"} }
	following := named("rotating").with(inputs{"followCaRotation": true, "lookupRoleArn": reader})
	for _, name := range []string{"first", "second", "flickering", "rotating"} {
		list(name, orchid.CA.PEM)
	}
	units := map[string]unit{
		"moves to a new cluster": {inputs: named("first")}, "moves by an unknown name": {inputs: named("first")},
		"moves to an unknown endpoint": {inputs: named("first")}, "no answer": {inputs: named("flickering")}, "follows": {inputs: following},
	}
	stack := kubeconfigStack(world, units)
	stack.Up()

	units["appears"], units["gains an endpoint"] = unit{inputs: named("new")}, unit{inputs: named("creating")}
	units["moves to a new cluster"], units["moves by an unknown name"] = unit{inputs: named("new")}, unit{inputs: named(unknownInPreview("second"))}
	units["moves to an unknown endpoint"] = unit{inputs: inputs{"clusterName": "second", "endpoint": unknownInPreview(endpointOf("second")), caData: orchid.CA.PEM}}
	units["follows"] = unit{inputs: following.with(inputs{"lookupRoleArn": unknownInPreview(reader)})}
	world.AWS.PutCluster(awstest.Cluster{Name: "creating", Status: "CREATING"})
	world.AWS.DeleteCluster(awstest.Cluster{Name: "flickering"}.ARN())
	preview, plan := stack.SavePlan()
	for _, name := range []string{"appears", "gains an endpoint", "moves to a new cluster", "no answer"} {
		assert.Contains(t, preview.Warnings(name), "could not be looked up")
	}

	for _, name := range []string{"new", "creating", "flickering"} {
		list(name, orchid.CA.PEM)
	}
	list("rotating", elsewhere.CA.PEM)
	assert.Equal(t, preview.Changes(), stack.Up(plan).Changes())
	outputs := stack.Outputs()
	for name, want := range map[string]string{
		"appears": endpointOf("new"), "gains an endpoint": endpointOf("creating"), "moves to a new cluster": endpointOf("new"),
		"moves by an unknown name": endpointOf("second"), "moves to an unknown endpoint": endpointOf("second"),
		"no answer": endpointOf("flickering"), "follows": elsewhere.CA.Base64(),
	} {
		assert.Contains(t, outputs[name], want, name)
	}
}

func TestAPlanStillStopsWhatItDidNotShow(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	stack := world.YAMLStack(lookupProgram)
	stack.Up()
	_, plan := stack.SavePlan()

	world.AWS.PutCluster(elsewhere.Record())
	assert.Contains(t, stack.Try("up", plan).String(), "not allowed by the plan")
	assert.Equal(t, orchid.Endpoint, stack.Outputs()["endpoint"])
	assert.Regexp(t, `endpoint *: "`+orchid.Endpoint+`" => "`+elsewhere.Endpoint+`"`, strings.Split(stack.Preview().Stdout, "--outputs")[0])
}

// The README's form, for a cluster that the same update makes.
func TestAWorkloadOnANewClusterUnderASavedPlan(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["planned"] = unit{wired: true, inputs: inputs{
		"clusterName": "orchid", "endpoint": unknownInPreview(eksEndpoint), caData: unknownInPreview(orchid.CA.Base64()), "authenticator": "eksauth",
		"connectVia": orchid.Endpoint, "tlsServerName": "localhost",
	}}
	stack.UpByPlan()
	assert.NotEmpty(t, orchid.UID(t, "planned"))
}

// Pulumi holds a plan to each of its steps, so one fails, after the fact, if a replacement proves needless.
func TestAnUnknownEndpointThatProvesUnchanged(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["needless"] = unit{inputs: given(orchid), wired: true}
	uids := stack.deploy(t)

	stack.units["needless"] = unit{inputs: given(orchid).with(inputs{"endpoint": unknownInPreview(orchid.Endpoint)}), wired: true}
	_, plan := stack.SavePlan()
	up := stack.Try("up", plan)
	assert.Contains(t, up.String(), "expected resource operations")
	assert.Empty(t, up.Changes())
	assert.Equal(t, kept, fateOf(t, "needless", uids["needless"]))
}
