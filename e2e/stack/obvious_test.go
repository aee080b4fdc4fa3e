package stack_test

import (
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

// In the obvious program, the Kubernetes provider gets the kubeconfig and nothing else.

const auditOfTheStack = "pulumi stack export | eksauth audit"

func assertKept(t *testing.T, uids map[string]string) {
	t.Helper()
	for name, uid := range uids {
		assert.Equal(t, kept, fateOf(t, name, uid), name)
	}
}

// Each change is refused. The user then adds the identifier and clusterIdentifierInUse, and leaves the change in.
func TestTheObviousProgramTakesAnEntryChangeInTwoUpdates(t *testing.T) {
	t.Parallel()
	proxy, _ := startProxy(t, orchid.Endpoint)
	rotated, bundle := startGateway(t), orchid.CA.PEM+elsewhere.CA.PEM
	base, waiting := given(orchid), inputs{"waitUntilReady": true}
	lookedUp := listAs("eu-west-2", rotated.record("orchid"))
	rows := map[string]struct{ before, change inputs }{
		"obvious-ca":          {base, inputs{caData: bundle}},
		"obvious-secret-ca":   {base, inputs{caData: secret(bundle)}},
		"obvious-unknown-ca":  {base, inputs{caData: unknownInPreview(bundle)}},
		"obvious-tls-name":    {base, inputs{"tlsServerName": "localhost"}},
		"obvious-no-tunnel":   {base.with(inputs{"connectVia": orchid.Alias}), inputs{"connectVia": nil}},
		"obvious-name-proxy":  {base, inputs{"clusterName": "lily", "outpostClusterId": "orchid", "proxyUrl": proxy}},
		"obvious-dead-ca":     {rotated.inputs().with(waiting), inputs{}},
		"obvious-dead-lookup": {lookedUp.with(waiting), inputs{}},
	}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	for name, row := range rows {
		stack.units[name] = unit{inputs: row.before}
	}
	uids := stack.deploy(t)
	before := stack.Outputs()

	rotated.rotate(t)
	rotated.rotate(t) // The old CA no longer works.
	listAs("eu-west-2", rotated.record("orchid"))
	rows["obvious-dead-ca"].change[caData] = rotated.bundle()
	for name, row := range rows {
		changed := unit{inputs: row.before.with(row.change)}
		operation := "preview"
		if name == "obvious-unknown-ca" {
			operation = "up"
		}
		refusal := stack.tryAlone(t, operation, name, changed)
		for _, text := range []string{"deletes", inUse + ": true", "every stack", auditOfTheStack} {
			assert.Contains(t, refusal, text, name)
		}
		assert.NotContains(t, refusal, "{<nil>}", name)
		assert.NotContains(t, refusal, "BEGIN CERTIFICATE", name)
		stack.units[name] = safe(changed)
	}

	_, first := stack.UpByPlan()
	assertKept(t, uids)
	outputs := stack.Outputs()
	for name := range rows {
		assert.Equal(t, entryIn(t, before[name]), entryIn(t, outputs[name]), name)
		assert.Contains(t, first.Warnings(name), postponedWarning, name)
		changed := stack.units[name]
		changed.revision = "2"
		stack.units[name] = changed
	}

	preview, second := stack.UpByPlan()
	assertKept(t, uids)
	outputs = stack.Outputs()
	for name := range rows {
		asked := stack.units[name].inputs
		if name == "obvious-dead-lookup" {
			asked = rotated.inputs()
		}
		assert.Equal(t, entryAskedFor(t, asked), entryIn(t, outputs[name]), name)
		assert.Contains(t, second.ChangesOf(name), "update ConfigMap "+name, "the new entry must work")
		assert.Empty(t, preview.Warnings(kubeconfigNamed+name)+second.Warnings(name), name)
	}
}

func TestTheObviousProgramAcrossTwoStacks(t *testing.T) {
	t.Parallel()
	const name = "across"
	world := rig.NewWorld(t, aws, "eksauth")
	platform, app := newFleet(world), newApp(world)
	platform.units[name], app.units[name] = unit{inputs: given(orchid), kubeconfigOnly: true}, unit{}
	platform.Up()
	uids := app.deploy(t)

	changed := unit{inputs: given(orchid).with(inputs{caData: orchid.CA.PEM + elsewhere.CA.PEM}), kubeconfigOnly: true}
	assert.Contains(t, platform.tryAlone(t, "preview", name, changed), entryRefusal)

	// Nothing in the first stack shows the provider, so its messages must send the user to the second.
	platform.units[name] = promised(changed)
	assert.Regexp(t, `(?s)other stack.*every stack`, platform.Up().Warnings(name))
	assert.Contains(t, app.audit(t, app.Export()).of(name), "no-identifier")
	app.units[name] = unit{wired: true}
	app.Up()
	assert.NotContains(t, app.audit(t, app.Export()).of(name), "no-identifier")

	platform.Up()
	assert.Equal(t, entryAskedFor(t, changed.inputs), entryIn(t, platform.Outputs()[name]))
	assert.Equal(t, []string{"update kubernetes " + name}, app.Up().Changes())
	assertKept(t, uids)
}

func TestTheEntryHoldsStillAgainOnceTheWordIsTakenBack(t *testing.T) {
	t.Parallel()
	const name = "taken-back"
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	tunnel := unit{inputs: given(orchid).with(inputs{"connectVia": orchid.Alias})}
	stack.units[name] = safe(unit{inputs: given(orchid)})
	uids := stack.deploy(t)
	assert.Contains(t, stack.tryAlone(t, "up", name, tunnel), entryRefusal, "the update that drops the identifier")

	stack.units[name] = unit{inputs: given(orchid)}
	stack.Up()
	stack.units[name] = safe(tunnel)
	assert.Contains(t, stack.Up().Warnings(name), postponedWarning, "an earlier word no longer counts")
	assert.Contains(t, stack.tryAlone(t, "up", name, tunnel), entryRefusal, "a postponed change is in no input's diff")

	following := unit{inputs: tunnel.inputs.with(inputs{"followCaRotation": true}), wired: true}
	assert.Contains(t, stack.tryAlone(t, "up", name, following), entryRefusal, "followCaRotation is for the CA alone")
	assertKept(t, uids)
}

// A Kubeconfig cannot see that its provider missed an update. Its warning sends the user to audit, which can.
func TestAnUpdateThatSavesTheWordButNotTheIdentifier(t *testing.T) {
	t.Parallel()
	const name = "cut-off"
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units[name] = unit{inputs: given(orchid)}
	stack.deploy(t)

	// This leaves the state as an update does that fails before it gets to the provider.
	changed := safe(unit{inputs: given(orchid).with(inputs{"connectVia": orchid.Alias})})
	stack.units[name] = unit{inputs: changed.inputs}
	assert.Contains(t, stack.Up().Warnings(name), "after an update that failed")

	stack.units[name] = changed
	exported := stack.audit(t, stack.Export())
	assert.True(t, exported.failed)
	assert.Contains(t, exported.of(name), "no-identifier")
	assert.Equal(t, "same-cluster", stack.audit(t, stack.previewForAudit().Stdout).on(name).ID)
}

func TestAnUnknownCAUnderASavedPlan(t *testing.T) {
	t.Parallel()
	withCA := func(ca any) unit { return unit{inputs: given(orchid).with(inputs{caData: ca})} }
	bundle := orchid.CA.PEM + elsewhere.CA.PEM
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units = map[string]unit{"unknown-same": withCA(orchid.CA.PEM), "unknown-new": safe(withCA(orchid.CA.PEM))}
	uids := stack.deploy(t)

	stack.units = map[string]unit{"unknown-same": withCA(unknownInPreview(orchid.CA.Base64())), "unknown-new": safe(withCA(unknownInPreview(bundle)))}
	preview, _ := stack.UpByPlan()
	assert.NotContains(t, preview.Changes(), "replace kubernetes unknown-same")
	assert.Equal(t, entryAskedFor(t, withCA(bundle).inputs), entryIn(t, stack.Outputs()["unknown-new"]))

	stack.units["unknown-same"] = withCA(unknownInPreview(bundle))
	_, plan := stack.SavePlan()
	assert.Contains(t, stack.Try("up", plan).Errors("unknown-same"), entryRefusal)
	assertKept(t, uids)
}

func TestGetKubeconfigLooksACAUpOnlyUnderTheIdentifier(t *testing.T) {
	t.Parallel()
	const name, region = "by-function", "eu-west-3"
	listAs(region, orchid.Record())
	var wired bool
	stack := &fleet{units: map[string]unit{name: {}}}
	stack.Stack = rig.NewWorld(t, aws, "eksauth").GoStack("function", func(ctx *pulumi.Context) error {
		kc := eksauth.LookupKubeconfigOutput(ctx, eksauth.LookupKubeconfigOutputArgs{
			ClusterName: pulumi.String("orchid"), Region: pulumi.String(region), Authenticator: eksauth.AuthenticatorEksauth,
			ClusterIdentifierInUse: pulumi.Bool(wired),
		})
		ctx.Export(name, kc.Kubeconfig())
		args := &kubernetes.ProviderArgs{Kubeconfig: kc.Kubeconfig()}
		if wired {
			args.ClusterIdentifier = kc.ClusterIdentifier()
		}
		return unit{}.declareWorkload(ctx, name, args)
	})
	refused := stack.Try("preview")
	require.NotZero(t, refused.ExitCode)
	assert.Regexp(t, `(?s)Kubeconfig resource.*`+inUse+`: true`, refused.String())

	wired = true
	uids := stack.deploy(t)
	rotated := orchid.Record()
	rotated.CA = orchid.CA.PEM + elsewhere.CA.PEM
	listAs(region, rotated)
	assert.Equal(t, []string{"update kubernetes " + name}, stack.Up().Changes())
	assert.Len(t, entryIn(t, stack.Outputs()[name]).certificates, 2)
	assertKept(t, uids)
}
