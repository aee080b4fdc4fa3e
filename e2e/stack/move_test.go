package stack_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func TestAnotherAddressOfTheSameClusterIsRefused(t *testing.T) {
	t.Parallel()
	const name = "other-address"
	at := func(endpoint string) unit {
		return unit{inputs: given(orchid).with(inputs{"endpoint": endpoint, "connectVia": orchid.Endpoint, "tlsServerName": "localhost"})}
	}
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units[name] = at(orchidHost)
	uids := stack.deploy(t)

	ownName, dualStack := at("https://k8s.example.test"), at("0a1b2c.gr7.eu-west-1.api.aws")
	assert.Contains(t, stack.tryAlone(t, "up", name, safe(dualStack)), "connectVia")
	late := unit{inputs: ownName.inputs.with(inputs{"endpoint": unknownInPreview(ownName.inputs["endpoint"])})}
	assert.Contains(t, stack.tryAlone(t, "up", name, late), "connectVia")
	refusal := stack.tryAlone(t, "preview", name, ownName)
	assert.Contains(t, refusal, "connectVia")
	assertKept(t, uids)

	force := regexp.MustCompile(`pulumi up (--replace \S+)`).FindStringSubmatch(refusal)
	require.NotNil(t, force, refusal)
	stack.units[name] = ownName
	assert.Contains(t, stack.Up(strings.Fields(force[1])...).Changes(), "replace Kubeconfig "+name)
}

// The world's proxy lets no request through to either host.
func TestAMoveNeedsNoOptionNetworkOrCredentials(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	world.DropKeys()
	at := func(host string) unit {
		return unit{inputs: inputs{"clusterName": "orchid", "endpoint": host, caData: orchid.CA.Base64()}}
	}
	units := map[string]unit{"kc": at(orchidHost)}
	stack := kubeconfigStack(world, units)
	stack.Up()

	units["kc"] = at(elsewhereHost)
	preview, up := stack.UpByPlan()
	assert.Equal(t, []string{"replace Kubeconfig kc"}, preview.Changes())
	assert.Equal(t, preview.Changes(), up.Changes())
	assert.Contains(t, up.Warnings("kc"), "cannot reach the new cluster")
	assert.Zero(t, world.AWS.Count(""))
}

// afterRequests does something once a role is so many more times in a cluster's log of requests.
func afterRequests(t *testing.T, log func() []string, role string, more int, action func()) {
	count := func() int { return len(slices.DeleteFunc(log(), func(signer string) bool { return signer != role })) }
	enough := count() + more
	go func() {
		for count() < enough && t.Context().Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
		action()
	}()
}

func TestAMoveWaitsUntilTheNewClusterAdmitsTheRole(t *testing.T) {
	t.Parallel()
	const name = "waiting"
	role := newRole(name)
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units[name] = unit{inputs: given(orchid).with(inputs{"roleArn": role})}
	uids := stack.deploy(t)

	elsewhere.Refuse(role)
	there := given(elsewhere).with(inputs{"roleArn": role})
	timedOut := stack.tryAlone(t, "up", name, unit{inputs: there, timeout: "10s"})
	assert.Contains(t, timedOut, "Unauthorized")
	assert.Contains(t, timedOut, "assumed-role/"+name, "it must say who signed")
	assertKept(t, uids)

	// The retry must wait too, although the update that moved has failed.
	afterRequests(t, elsewhere.Refused, role, 3, func() { elsewhere.Allow(role, "deployer", "system:masters") })
	stack.units[name] = unit{inputs: there}
	stack.Up()
	assert.Equal(t, moved, fateOf(t, name, uids[name]))
}

func TestAWaitCoversPermissionsThatComeAfterTheAccessEntry(t *testing.T) {
	t.Parallel()
	const name = "late-policy"
	role := newRole(name)
	orchid.Allow(role, name)
	stack := newFleet(rig.NewWorld(t, aws, "eksauth"))
	stack.units[name] = unit{inputs: given(orchid).with(inputs{"roleArn": role, "waitUntilReady": false})}
	require.Contains(t, stack.Try("up").String(), "forbidden", "the control")

	stack.units[name] = unit{inputs: given(orchid).with(inputs{"roleArn": role, "waitUntilReady": true})}
	afterRequests(t, orchid.Accepted, role, 12, func() { orchid.Allow(role, name, "system:masters") })
	up := stack.Up()
	assert.Contains(t, up.Notes(name), "waiting for permissions")
	assert.Empty(t, up.Warnings(name))
	assert.NotEmpty(t, orchid.UID(t, name))
}
