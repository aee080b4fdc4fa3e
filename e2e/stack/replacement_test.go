package stack_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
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

// The table in docs/moving-over.md.
func TestWhatHappensToAWorkload(t *testing.T) {
	t.Parallel()
	base := given(orchid)
	changed := func(change inputs) unit { return unit{inputs: base.with(change)} }
	bundle := changed(inputs{caData: orchid.CA.PEM + elsewhere.CA.PEM})
	proxy, proxied := startProxy(t)

	type expected struct {
		fate fate
		// provider is what the preview says of the Kubernetes provider.
		provider string
	}
	same, update := expected{kept, ""}, expected{kept, "update"}
	lost := expected{deleted, "replace"}
	type row struct {
		before, after unit
		expected
		warning string
	}
	rows := map[string]row{
		"ca-adds-identifier":  {unit{inputs: base}, unit{inputs: bundle.inputs, wired: true}, lost, entryWarning},
		"ca-drops-identifier": {unit{inputs: base, wired: true}, bundle, lost, entryWarning},
	}
	both := func(name string, before, after unit, without, with expected, warning string) {
		rows[name] = row{before, after, without, warning}
		before.wired, after.wired = true, true
		rows[name+"-wired"] = row{before, after, with, warning}
	}
	start := unit{inputs: base}
	both("role", start, changed(inputs{"roleArn": newRole("table")}), update, update, "")
	// That the first preview says replace is the control: the role really is unknown.
	both("unknown-role", start, changed(inputs{"roleArn": unknownInPreview(newRole("table"))}), expected{kept, "replace"}, update, "")
	both("ca", start, bundle, lost, update, entryWarning)
	both("proxy", start, changed(inputs{"proxyUrl": proxy}), lost, update, entryWarning)
	both("name", start, changed(inputs{"clusterName": "lily", "outpostClusterId": "orchid"}), update, update, "")
	both("alias", start, changed(inputs{"endpoint": orchid.Alias}), lost, lost, sameClusterWarning)
	both("connect-via", start, changed(inputs{"connectVia": orchid.Alias}), lost, update, entryWarning)
	both("renamed", start, unit{inputs: base, renamed: true}, same, same, "")
	both("forced", start, start, same, same, "")
	both("secret", start, changed(inputs{"clusterName": secret("orchid"), "endpoint": secret(orchid.Endpoint)}), same, same, "")
	both("config", unit{inputs: base, providerRegion: "us-east-1"}, unit{inputs: base, providerRegion: "us-east-2"}, same, same, "")
	both("version", start, unit{inputs: base, pluginVersion: "9.0.0"}, same, same, "")
	both("other-cluster", start, unit{inputs: given(elsewhere)}, expected{moved, "replace"}, expected{moved, "replace"}, "")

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
	preview, up := stack.Preview(force...), stack.Up(force...)

	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, row.fate, fateOf(t, name, uids[name]))
			if row.provider != "" {
				assert.Contains(t, preview.ChangesOf(name), row.provider+" kubernetes "+name)
			}
			if row.provider != "replace" {
				assert.NotContains(t, preview.ChangesOf(name), "replace kubernetes "+name)
				assert.NotContains(t, preview.ChangesOf(name), "replace ConfigMap "+name)
			}
			if row.warning == "" {
				assert.NotContains(t, preview.Warnings(name), "deleted")
			}
			assert.Contains(t, preview.Warnings(name), row.warning)
		})
	}
	assert.Subset(t, up.Changes(), []string{"replace Kubeconfig forced", "replace Kubeconfig name", "delete Kubeconfig renamed", "update eksauth config"})
	assert.NotContains(t, up.Changes(), "replace Kubeconfig version")
	assert.NotContains(t, up.Changes(), "replace Kubeconfig config")
	assert.Positive(t, proxied.Load())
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
	preview := stack.Preview()
	stack.Up()
	for _, suffix := range []string{"", "-wired"} {
		assert.Equal(t, kept, fateOf(t, "typo-name"+suffix, uids["typo-name"+suffix]))
		name := "typo-endpoint" + suffix
		assert.Equal(t, deleted, fateOf(t, name, uids[name]), name)
		assert.Contains(t, mistyped.Warnings(name), sameClusterWarning)
		assert.Contains(t, preview.Warnings(name), sameClusterWarning)
	}
}

func TestProtectStopsAChangedEndpoint(t *testing.T) {
	t.Parallel()
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units["protected"] = unit{inputs: given(orchid), wired: true, protect: true}
	uids := stack.deploy(t)

	stack.units["protected"] = unit{inputs: given(orchid).with(inputs{"endpoint": orchid.Alias}), wired: true, protect: true}
	for _, operation := range []string{"preview", "up"} {
		result := stack.Try(operation)
		assert.NotZero(t, result.ExitCode)
		assert.Contains(t, result.String(), "marked for protection")
	}
	assert.Equal(t, kept, fateOf(t, "protected", uids["protected"]))

	stack.units["protected"] = unit{inputs: given(orchid).with(inputs{"roleArn": newRole("protected")}), wired: true, protect: true}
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
