package stack_test

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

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
	// provider is what the preview says of the Kubernetes provider, and finding what audit says of the preview.
	provider, finding string
}

type row struct {
	before, after unit
	outcome
	// warning is the Kubeconfig's, and cause the field that audit must blame.
	warning, cause string
}

// replacementTable is the table in docs/guides/moving-over.md, and the hazards under it that take one update.
func replacementTable(proxy string) map[string]row {
	base := given(orchid)
	changed := func(change inputs) unit { return unit{inputs: base.with(change)} }
	start, bundle, tunnel := changed(nil), changed(inputs{caData: orchid.CA.PEM + elsewhere.CA.PEM}), changed(inputs{"connectVia": orchid.Alias})
	renamed, otherCluster := unit{inputs: base, renamed: true}, unit{inputs: given(elsewhere)}
	otherName := changed(inputs{"clusterName": "lily", "outpostClusterId": "orchid"})
	wired := func(u unit) unit { u.wired = true; return u }
	protected := func(u unit) unit { u.protect = true; return u }
	with := func(h hazards, u unit) unit { u.hazards = h; return u }
	byID := hazards{identifier: func(kc *eksauth.Kubeconfig) pulumi.StringPtrInput { return kc.ID().ToStringOutput() }}
	byName := hazards{identifier: func(kc *eksauth.Kubeconfig) pulumi.StringPtrInput { return kc.ClusterName }}
	first, second := hazards{protectProvider: true}, hazards{secondProvider: true}

	same, update := outcome{kept, "", ""}, outcome{kept, "update", ""}
	lost, away := outcome{deleted, "replace", "same-cluster"}, outcome{moved, "replace", "other-cluster"}
	// That the preview says replace is the control: the value really is unknown.
	falseAlarm := outcome{kept, "replace", "cannot-tell"}
	const ca, server, identifier = "kubeconfig.certificate-authority-data", "kubeconfig.server", "clusterIdentifier"
	rows := map[string]row{
		"ca-adds-identifier":    {start, wired(bundle), lost, entryWarning, ca},
		"ca-drops-identifier":   {wired(start), bundle, lost, entryWarning, ca},
		"ca-secret":             {start, changed(inputs{caData: secret(orchid.CA.PEM + elsewhere.CA.PEM)}), outcome{deleted, "replace", "cannot-tell"}, entryWarning, "kubeconfig"},
		"protected-kubeconfig":  {protected(start), protected(tunnel), lost, entryWarning, server},
		"unknown-endpoint":      {wired(start), wired(changed(inputs{"endpoint": unknownInPreview(orchid.Endpoint)})), falseAlarm, "", identifier},
		"id-as-identifier":      {with(byID, start), with(byID, renamed), lost, "", identifier},
		"name-as-identifier":    {with(byName, start), with(byName, otherName), lost, "", identifier},
		"swapped-identifier":    {with(byName, start), wired(start), lost, "", identifier},
		"second-provider":       {start, with(second, start), same, "", ""},
		"second-provider-ca":    {with(first, start), with(hazards{protectProvider: true, secondProvider: true}, bundle), outcome{deleted, "", "same-cluster"}, entryWarning, ca},
		"second-provider-wired": {wired(start), wired(with(second, bundle)), same, entryWarning, ""},
		"dropped-identifier":    {with(byName, start), start, update, "", ""},
		"second-provider-there": {start, with(second, otherCluster), outcome{moved, "", "other-cluster"}, "", server},
	}
	both := func(name string, before, after unit, without, with outcome, warning, cause string) {
		rows[name] = row{before, after, without, warning, cause}
		rows[name+"-wired"] = row{wired(before), wired(after), with, warning, cause}
	}
	both("role", start, changed(inputs{"roleArn": newRole("table")}), update, update, "", "")
	both("unknown-role", start, changed(inputs{"roleArn": unknownInPreview(newRole("table"))}), falseAlarm, update, "", "kubeconfig")
	both("ca", start, bundle, lost, update, entryWarning, ca)
	both("proxy", start, changed(inputs{"proxyUrl": proxy}), lost, update, entryWarning, "kubeconfig.proxy-url")
	both("name", start, otherName, update, update, "", "")
	both("alias", start, changed(inputs{"endpoint": orchid.Alias}), lost, lost, sameClusterWarning, server)
	both("connect-via", start, tunnel, lost, update, entryWarning, server)
	both("renamed", start, renamed, same, same, "", "")
	both("forced", start, start, same, same, "", "")
	both("secret", start, changed(inputs{"clusterName": secret("orchid"), "endpoint": secret(orchid.Endpoint)}), same, same, "", "")
	both("config", unit{inputs: base, providerRegion: "us-east-1"}, unit{inputs: base, providerRegion: "us-east-2"}, same, same, "", "")
	both("version", start, unit{inputs: base, pluginVersion: "9.0.0"}, same, same, "", "")
	both("other-cluster", start, otherCluster, away, away, "", server)
	return rows
}

func TestWhatHappensToAWorkload(t *testing.T) {
	t.Parallel()
	proxy, proxied := startProxy(t)
	rows := replacementTable(proxy)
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
	const urn = "urn:pulumi:dev::fleet::eksauth:index:Kubeconfig::"
	force := []string{"--replace", urn + "forced", "--replace", urn + "forced-wired"}
	preview, up := stack.previewForAudit(append(force, "--show-secrets")...), stack.Up(force...)
	require.Zero(t, preview.ExitCode, "%s", preview)

	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			fate := fateOf(t, name, uids[name])
			assert.Equal(t, row.fate, fate)
			if row.provider != "" {
				assert.Contains(t, preview.ChangesOf(name), row.provider+" kubernetes "+name)
			}
			if row.provider != "replace" {
				assert.NotContains(t, preview.ChangesOf(name), "replace kubernetes "+name)
			}
			assert.Equal(t, row.finding != "", slices.Contains(preview.ChangesOf(name), "replace ConfigMap "+name))
			if row.warning == "" && row.finding != "cannot-tell" {
				assert.NotContains(t, preview.Warnings(name), "deleted")
			}
			assert.Contains(t, preview.Warnings(name), row.warning)

			// Pulumi's replacement steps are needed only after a failed update.
			for _, input := range []string{stepsOf(t, preview, name), stepsOf(t, preview, name, "create-replacement", "delete-replaced")} {
				audited := stack.audit(t, input)
				assert.Equal(t, fate == deleted || row.finding == "cannot-tell", audited.failed)
				assert.Equal(t, row.finding, audited.on(name).ID)
				if row.finding != "" && row.cause != "" {
					assert.Contains(t, audited.on(name).Fields, row.cause)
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
		assert.Equal(t, row.finding, whole.on(name).ID, name)
	}
}

func TestProtectOnTheProviderStopsEachDeletion(t *testing.T) {
	t.Parallel()
	proxy, _ := startProxy(t)
	rows := replacementTable(proxy)
	rows["typo"] = row{before: unit{inputs: given(orchid)}, after: unit{inputs: given(orchid).with(inputs{"endpoint": "https://127.0.0.1:1"})}, outcome: rows["alias"].outcome}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	declare := func(name string, u unit) {
		u.protectProvider = true
		stack.units["guarded-"+name] = u
	}
	maps.DeleteFunc(rows, func(_ string, row row) bool {
		return row.provider != "replace" || row.fate == kept || row.fate == moved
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
		assert.Equal(t, row.finding, audited.on("guarded-"+name).ID, name)
	}
	assert.Contains(t, stack.Try("up", "--continue-on-error").String(), "marked for protection")
	for name, uid := range uids {
		assert.Equal(t, kept, fateOf(t, name, uid), name)
	}
}

// startProxy starts an HTTP proxy that reaches orchid alone, and counts its tunnels.
func startProxy(t *testing.T) (url string, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || "https://"+r.Host != orchid.Endpoint {
			http.Error(w, "only a tunnel to orchid", http.StatusForbidden)
			return
		}
		upstream, err := net.Dial("tcp", r.Host)
		if !assert.NoError(t, err) {
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer client.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	t.Cleanup(server.Close)
	return server.URL, tunnels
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

	declare(inputs{"clusterName": "orchdi"}, inputs{"endpoint": "https://127.0.0.1:1"})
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
		assert.Contains(t, mistyped.Warnings(name), sameClusterWarning)
		assert.Contains(t, preview.Warnings(name), sameClusterWarning)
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

func TestWaitUntilReadyCarriesAMoveThrough(t *testing.T) {
	t.Parallel()
	role := newRole("waiting")
	waiting := inputs{"roleArn": role, "waitUntilReady": true}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["waiting"] = unit{inputs: given(orchid).with(waiting), wired: true}
	uids := stack.deploy(t)

	elsewhere.Refuse(role)
	stack.units["waiting"] = unit{inputs: given(elsewhere).with(waiting), wired: true, timeout: "5s"}
	timedOut := stack.Try("up")
	assert.NotZero(t, timedOut.ExitCode)
	assert.Contains(t, timedOut.String(), "Unauthorized")
	assert.Equal(t, kept, fateOf(t, "waiting", uids["waiting"]))

	// The access entry applies once the retry has been turned away too.
	refusals := len(elsewhere.Refused())
	go func() {
		for len(elsewhere.Refused()) < refusals+2 && t.Context().Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
		elsewhere.Allow(role, "deployer", "system:masters")
	}()
	stack.units["waiting"] = unit{inputs: given(elsewhere).with(waiting), wired: true}
	stack.Up()
	assert.Equal(t, moved, fateOf(t, "waiting", uids["waiting"]))
}
