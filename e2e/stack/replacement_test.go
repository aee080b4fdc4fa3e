package stack_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

type fate string

const (
	kept    fate = "kept"
	deleted fate = "deleted"
	moved   fate = "moved"
)

func fateOf(t *testing.T, name, uid string) fate {
	switch here, there := orchid.UID(t, name), elsewhere.UID(t, name); {
	case here == uid && there == "":
		return kept
	case here == "" && there == "":
		return deleted
	case here == "":
		return moved
	default:
		return fate("in orchid as " + here + ", and elsewhere as " + there)
	}
}

// outcome is what a change comes to.
type outcome struct {
	fate fate
	// providerStep is what the preview says of the Kubernetes provider, and finding what audit says of the preview.
	providerStep, finding string
}

type row struct {
	before, after unit
	want          outcome
	// wantWired, if it is set, adds a second row in which the provider has our clusterIdentifier before and after.
	wantWired outcome
	// warning is the Kubeconfig's, and blamed the field that audit must name.
	warning, blamed string
}

// replacementTable has each change that takes one update, and what it does to a workload. Its proxy and gateway reach orchid.
func replacementTable(proxy string, gate *gateway) map[string]row {
	base := given(orchid)
	changed := func(change inputs) unit { return unit{inputs: base.with(change)} }
	start, bundle, tunnel := changed(nil), changed(inputs{caData: orchid.CA.PEM + elsewhere.CA.PEM}), changed(inputs{"connectVia": orchid.Alias})
	renamed := unit{inputs: base, renamed: true}
	otherName := changed(inputs{"clusterName": "lily", "outpostClusterId": "orchid"})
	atEKS := changed(inputs{"endpoint": orchidHost, "connectVia": orchid.Endpoint})
	otherCluster := unit{inputs: given(elsewhere).with(inputs{"endpoint": elsewhereHost, "connectVia": elsewhere.Endpoint})}
	wired := func(u unit) unit { u.wired = true; return u }
	protected := func(u unit) unit { u.protect = true; return u }
	with := func(h hazards, u unit) unit { u.hazards = h; return u }
	byID := hazards{identifier: func(kc *eksauth.Kubeconfig) pulumi.StringPtrInput { return kc.ID().ToStringOutput() }}
	byName := hazards{identifier: func(kc *eksauth.Kubeconfig) pulumi.StringPtrInput { return kc.ClusterName }}
	second := hazards{secondProvider: true}

	var (
		same         = outcome{fate: kept}
		update       = outcome{fate: kept, providerStep: "update"}
		lost         = outcome{fate: deleted, providerStep: "replace", finding: "same-cluster"}
		lostUnproved = outcome{fate: deleted, providerStep: "replace", finding: "cannot-tell"}
		away         = outcome{fate: moved, providerStep: "replace", finding: "other-cluster"}
		awayUnproved = outcome{fate: moved, providerStep: "replace", finding: "cannot-tell"}
		// That the preview says replace is the control: the value really is unknown.
		falseAlarm = outcome{fate: kept, providerStep: "replace", finding: "cannot-tell"}
	)
	const ca, server, identifier = "kubeconfig.certificate-authority-data", "kubeconfig.server", "clusterIdentifier"
	rows := map[string]row{
		"role": {before: start, after: changed(inputs{"roleArn": newRole("table")}), want: update, wantWired: update},
		"unknown-role": {
			before: start, after: changed(inputs{"roleArn": unknownInPreview(newRole("table"))}),
			want: falseAlarm, wantWired: update, blamed: "kubeconfig",
		},
		"name":    {before: start, after: otherName, want: update, wantWired: update},
		"renamed": {before: start, after: renamed, want: same, wantWired: same},
		"forced":  {before: start, after: start, want: same, wantWired: same},
		"secret":  {before: start, after: changed(inputs{"clusterName": secret("orchid"), "endpoint": secret(orchid.Endpoint)}), want: same, wantWired: same},
		"config":  {before: unit{inputs: base, providerRegion: "us-east-1"}, after: unit{inputs: base, providerRegion: "us-east-2"}, want: same, wantWired: same},
		"version": {before: start, after: unit{inputs: base, pluginVersion: "9.0.0"}, want: same, wantWired: same},

		// The cluster entry changes under clusterIdentifierInUse, which is true only of the wired rows.
		"ca":          {before: promised(start), after: promised(bundle), want: lost, wantWired: update, blamed: ca},
		"connect-via": {before: promised(start), after: promised(tunnel), want: lost, wantWired: update, blamed: server},
		"proxy": {
			before: promised(start), after: promised(changed(inputs{"proxyUrl": proxy})),
			want: lost, wantWired: update, blamed: "kubeconfig.proxy-url",
		},
		"gateway-by-connect-via": {before: safe(start), after: safe(changed(inputs{"connectVia": gate.endpoint, caData: gate.bundle()})), want: update},
		"ca-drops-identifier":    {before: safe(start), after: promised(bundle), want: lost, blamed: ca},
		"ca-secret": {
			before: promised(start), after: promised(changed(inputs{caData: secret(orchid.CA.PEM + elsewhere.CA.PEM)})),
			want: lostUnproved, blamed: "kubeconfig",
		},
		"protected-kubeconfig": {before: protected(promised(start)), after: protected(promised(tunnel)), want: lost, blamed: server},

		// The cluster entry changes without it. obvious_test.go has the changes that are refused.
		"ca-adds-identifier": {before: start, after: safe(bundle), want: update, warning: postponedWarning},
		"ca-followed":        {before: wired(start), after: wired(changed(bundle.inputs.with(inputs{"followCaRotation": true}))), want: update},
		"respelled": {
			before: changed(inputs{caData: orchid.CA.PEM + elsewhere.CA.PEM}),
			after:  changed(inputs{caData: elsewhere.CA.PEM + orchid.CA.PEM, "endpoint": orchid.Endpoint + "/"}), want: same,
		},
		// Pulumi tells a Kubeconfig with a new name, or one named in --replace, nothing of the last update.
		"renamed-ca": {before: start, after: unit{inputs: bundle.inputs, renamed: true}, want: lost, blamed: ca},
		"forced-ca":  {before: start, after: bundle, want: lost, blamed: ca},

		// The endpoint changes. Neither an IP address nor localhost is an EKS host, so the alias cannot be refused.
		"alias":         {before: start, after: changed(inputs{"endpoint": orchid.Alias}), want: lost, wantWired: lost, warning: unprovedWarning, blamed: server},
		"other-cluster": {before: atEKS, after: otherCluster, want: away, wantWired: away, blamed: server},
		// Nothing in the two kubeconfigs tells the next two rows apart.
		"gateway":          {before: start, after: changed(gate.inputs()), want: lostUnproved, wantWired: lostUnproved, warning: unprovedWarning, blamed: server},
		"unproved-cluster": {before: start, after: unit{inputs: given(elsewhere)}, want: awayUnproved, warning: unprovedWarning, blamed: server},
		"unknown-endpoint": {
			before: wired(start), after: wired(changed(inputs{"endpoint": unknownInPreview(orchid.Endpoint)})),
			want: falseAlarm, blamed: identifier,
		},

		// The program has an identifier of its own.
		"id-as-identifier":   {before: with(byID, start), after: with(byID, renamed), want: lost, blamed: identifier},
		"name-as-identifier": {before: with(byName, start), after: with(byName, otherName), want: lost, blamed: identifier},
		"swapped-identifier": {before: with(byName, start), after: wired(start), want: lost, blamed: identifier},
		"dropped-identifier": {before: with(byName, start), after: start, want: update},

		// The workload moves to a second provider.
		"second-provider":       {before: start, after: with(second, start), want: same},
		"second-provider-wired": {before: safe(start), after: safe(with(second, bundle)), want: same},
		"second-provider-there": {before: atEKS, after: with(second, otherCluster), want: outcome{fate: moved, finding: "other-cluster"}, blamed: server},
		"second-provider-ca": {
			before: with(hazards{protectProvider: true}, promised(start)), after: with(hazards{protectProvider: true, secondProvider: true}, promised(bundle)),
			want: outcome{fate: deleted, finding: "same-cluster"}, blamed: ca,
		},
	}
	for name, row := range maps.Clone(rows) {
		if row.wantWired != (outcome{}) {
			row.before, row.after, row.want = wired(row.before), wired(row.after), row.wantWired
			rows[name+"-wired"] = row
		}
	}
	return rows
}

func TestWhatHappensToAWorkload(t *testing.T) {
	t.Parallel()
	proxy, proxied := startProxy(t, orchid.Endpoint)
	rows := replacementTable(proxy, startGateway(t))
	world := rig.NewWorld(t, aws, "eksauth")
	stack := newFleet(world)
	world.InstallPlugin("eksauth", "9.0.0", rig.BuildPlugin(t, "9.0.0"))
	for name, row := range rows {
		stack.units[name] = row.before
	}
	uids := stack.deploy(t)
	for name, row := range rows {
		stack.units[name] = row.after
	}
	force := []string{"--replace", kubeconfigURN + "forced", "--replace", kubeconfigURN + "forced-wired", "--replace", kubeconfigURN + "forced-ca"}
	preview, up := stack.previewForAudit(append(force, "--show-secrets")...), stack.Up(force...)
	require.Zero(t, preview.ExitCode, "%s", preview)

	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			fate := fateOf(t, name, uids[name])
			assert.Equal(t, row.want.fate, fate)
			if row.want.providerStep != "" {
				assert.Contains(t, preview.ChangesOf(name), row.want.providerStep+" kubernetes "+name)
			}
			if row.want.providerStep != "replace" {
				assert.NotContains(t, preview.ChangesOf(name), "replace kubernetes "+name)
			}
			assert.Equal(t, row.want.finding != "", slices.Contains(preview.ChangesOf(name), "replace ConfigMap "+name))
			if row.warning == "" && row.want.finding != "cannot-tell" {
				assert.Empty(t, preview.Warnings(kubeconfigNamed+name))
			}
			assert.Contains(t, preview.Warnings(name), row.warning)

			// Pulumi's replacement steps are needed only after a failed update.
			for _, input := range []string{stepsOf(t, preview, name), stepsOf(t, preview, name, "create-replacement", "delete-replaced")} {
				audited := stack.audit(t, input)
				assert.Equal(t, fate == deleted || row.want.finding == "cannot-tell", audited.failed)
				assert.Equal(t, row.want.finding, audited.on(name).ID)
				if row.want.finding != "" && row.blamed != "" {
					assert.Contains(t, audited.on(name).Fields, row.blamed)
				}
			}
		})
	}
	assert.Subset(t, up.Changes(), []string{"replace Kubeconfig forced", "replace Kubeconfig name", "delete Kubeconfig renamed", "update eksauth config"})
	assert.NotContains(t, up.Changes(), "replace Kubeconfig version")
	assert.NotContains(t, up.Changes(), "replace Kubeconfig config")
	assert.Positive(t, proxied.Load())

	whole := stack.audit(t, preview.Stdout)
	assert.True(t, whole.failed)
	for name, row := range rows {
		assert.Equal(t, row.want.finding, whole.on(name).ID, name)
	}
}

func TestProtectOnTheProviderStopsEachDeletion(t *testing.T) {
	t.Parallel()
	proxy, _ := startProxy(t, orchid.Endpoint)
	rows := replacementTable(proxy, startGateway(t))
	rows["typo"] = row{before: unit{inputs: given(orchid)}, after: unit{inputs: given(orchid).with(inputs{"endpoint": startDeadEnd(t)})}, want: rows["alias"].want}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	declare := func(name string, u unit) {
		u.protectProvider = true
		stack.units["guarded-"+name] = u
	}
	delete(rows, "forced-ca") // Without --replace, the Kubeconfig refuses it first.
	maps.DeleteFunc(rows, func(_ string, row row) bool {
		return row.want.providerStep != "replace" || row.want.fate == kept || row.want.fate == moved
	})
	for name, row := range rows {
		declare(name, row.before)
	}
	uids := stack.deploy(t)

	// An update stops at the first provider that it may not replace. The preview goes on, and shows that each would stop it.
	for name, row := range rows {
		declare(name, row.after)
	}
	preview := stack.previewForAudit()
	audited := stack.audit(t, preview.Stdout)
	assert.True(t, audited.failed)
	for name, row := range rows {
		assert.Regexp(t, `providers:kubernetes::guarded-`+name+`\\"\\nas it is currently marked for protection`, preview.Stdout)
		assert.Equal(t, row.want.finding, audited.on("guarded-"+name).ID, name)
	}
	assert.Contains(t, stack.Try("up", "--continue-on-error").String(), "marked for protection")
	for name, uid := range uids {
		assert.Equal(t, kept, fateOf(t, name, uid), name)
	}
}

func TestATypoPutRight(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	declare := func(name, endpoint inputs) {
		for suffix, wired := range map[string]bool{"": false, "-wired": true} {
			stack.units["typo-name"+suffix] = unit{inputs: given(orchid).with(name), wired: wired}
			stack.units["typo-endpoint"+suffix] = unit{inputs: given(orchid).with(endpoint), wired: wired}
		}
	}
	declare(nil, nil)
	uids := stack.deploy(t)

	declare(inputs{"clusterName": "orchdi"}, inputs{"endpoint": startDeadEnd(t)})
	mistyped := stack.Try("up", "--continue-on-error")
	require.NotZero(t, mistyped.ExitCode, "%s", mistyped)

	declare(nil, nil)
	preview := stack.previewForAudit()
	stack.Up()
	for _, suffix := range []string{"", "-wired"} {
		name := "typo-name" + suffix
		assert.Equal(t, kept, fateOf(t, name, uids[name]))
		assert.False(t, stack.audit(t, stepsOf(t, preview, name)).failed)

		name = "typo-endpoint" + suffix
		assert.Equal(t, deleted, fateOf(t, name, uids[name]), name)
		assert.Contains(t, mistyped.Warnings(name), unprovedWarning)
		assert.Contains(t, preview.Warnings(name), unprovedWarning)
		assert.Equal(t, "same-cluster", stack.audit(t, preview.Stdout).on(name).ID)
		assert.True(t, stack.audit(t, stepsOf(t, preview, name, "create-replacement", "delete-replaced")).failed)
	}
}

func TestProtectOnTheKubeconfigStopsOnlyANewOrUnknownEndpoint(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	declare := func(change inputs) {
		stack.units["protected"] = unit{inputs: given(orchid).with(change), wired: true, protect: true}
	}
	declare(nil)
	uids := stack.deploy(t)

	declare(inputs{"endpoint": unknownInPreview(orchid.Endpoint)})
	harmless := stack.previewForAudit()
	assert.Contains(t, harmless.Stdout, "marked for protection")
	assert.True(t, stack.audit(t, harmless.Stdout).failed)

	declare(inputs{"endpoint": orchid.Alias})
	assert.Contains(t, stack.Try("up").String(), "marked for protection")
	assert.Equal(t, kept, fateOf(t, "protected", uids["protected"]))

	declare(inputs{"roleArn": newRole("protected")})
	assert.Equal(t, []string{"update Kubeconfig protected", "update kubernetes protected"}, stack.Up().Changes())
}
