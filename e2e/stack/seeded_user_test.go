package stack_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// program is the choices that a user has made. The zero value is the obvious program, with endpoint and CA passed.
type program struct {
	lookedUp, otherName, role, waits  bool
	tunnel, tlsName, proxy            bool
	trailingSlash, base64CA, secretCA bool
	// aliasAsEndpoint is the mistake of putting a tunnel's address in place of the EKS host.
	aliasAsEndpoint       bool
	wired, inUse, follows bool
}

// user has one cluster and one workload, and edits a program at random. They tell no lies in it.
type user struct {
	name string
	// atEKS gives the cluster an EKS host for its endpoint, and across puts the provider in another stack.
	atEKS, across bool
	// control renames the Kubeconfig in every update. It then has no last update, which switches the rule off.
	control, renamed bool

	program
	deployed program
	// todo is what is left of the steps that the user is following.
	todo []step
	// story is all that has happened, for a failure to tell.
	story []string

	random       *rand.Rand
	cluster      *gateway
	proxyAddress string
	uid          string
}

func (u *user) String() string { return u.name + ": " + strings.Join(u.story, "; ") }

func (u *user) tell(event string) { u.story = append(u.story, event) }

func (u *user) endpoint() string {
	if u.atEKS {
		return "https://" + orchidHost
	}
	return u.cluster.endpoint
}

// publish tells EKS the cluster's CAs, under both of its names.
func (u *user) publish() {
	for _, name := range []string{u.name, u.name + "-other"} {
		record := u.cluster.record(name)
		record.Endpoint = u.endpoint()
		aws.PutCluster(record)
	}
}

// passedInputs returns the program's inputs, as if nothing were looked up. The CA is always the cluster's current one,
// as it is when the program takes it from aws.eks.Cluster.
func (u *user) passedInputs() inputs {
	in := u.cluster.inputs().with(inputs{"clusterName": u.name, "outpostClusterId": "orchid", "endpoint": u.endpoint()})
	set := func(chosen bool, more inputs) {
		if chosen {
			in = in.with(more)
		}
	}
	set(u.otherName, inputs{"clusterName": u.name + "-other"})
	set(u.role, inputs{"roleArn": newRole("seeded")})
	set(u.waits, inputs{"waitUntilReady": true})
	set(u.atEKS, inputs{"connectVia": u.cluster.endpoint})
	set(u.tunnel, inputs{"connectVia": u.cluster.alias})
	set(u.tlsName, inputs{"tlsServerName": "localhost"})
	set(u.proxy, inputs{"proxyUrl": u.proxyAddress})
	set(u.trailingSlash, inputs{"endpoint": u.endpoint() + "/"})
	set(u.aliasAsEndpoint, inputs{"endpoint": u.cluster.alias, "connectVia": nil})
	set(u.base64CA, inputs{caData: base64.StdEncoding.EncodeToString([]byte(u.cluster.bundle()))})
	set(u.secretCA, inputs{caData: secret(u.cluster.bundle())})
	set(u.inUse, inputs{inUse: true})
	set(u.follows, inputs{"followCaRotation": true})
	return in
}

func (u *user) unit() unit {
	in := u.passedInputs()
	if u.lookedUp {
		in = in.with(inputs{"endpoint": nil, caData: nil})
	}
	return unit{inputs: in, wired: u.wired, kubeconfigOnly: u.across, renamed: u.renamed}
}

// edit makes one random edit.
func (u *user) edit() {
	toggle := func(choice *bool) func() { return func() { *choice = !*choice } }
	type edit struct {
		name     string
		possible bool
		apply    func()
	}
	edits := slices.DeleteFunc([]edit{
		{"connectVia", true, toggle(&u.tunnel)},
		{"tlsServerName", true, toggle(&u.tlsName)},
		{"proxyUrl", true, toggle(&u.proxy)},
		{"clusterName", true, toggle(&u.otherName)},
		{"roleArn", true, toggle(&u.role)},
		{"waitUntilReady", true, toggle(&u.waits)},
		{"look-up", !u.aliasAsEndpoint, toggle(&u.lookedUp)},
		{"spelling", !u.lookedUp, func() { u.trailingSlash, u.base64CA = !u.trailingSlash, !u.base64CA }},
		{"secret CA", !u.lookedUp, toggle(&u.secretCA)},
		{"alias as endpoint", u.atEKS && !u.lookedUp && !u.control, toggle(&u.aliasAsEndpoint)},
		{"adds the identifier and " + inUse, !u.inUse && !u.control, func() { u.wired, u.inUse = true, true }},
		{"drops " + inUse, u.inUse, toggle(&u.inUse)},
		{"drops the identifier and both words", u.wired, func() { u.wired, u.inUse, u.follows = false, false, false }},
		{"followCaRotation", u.wired && u.deployed.wired, toggle(&u.follows)},
	}, func(e edit) bool { return !e.possible })
	if u.wired { // Else most users would be safe for good after their first refusal.
		edits = append(edits, slices.Repeat(edits[len(edits)-2:], 2)...)
	}
	chosen := edits[u.random.IntN(len(edits))]
	chosen.apply()
	u.tell(chosen.name)
}

// step is something that a message can tell the user to do, as the words that tell it.
type step string

const (
	wireHere   step = `Give each Kubernetes provider`
	setInUse   step = inUse + `: true`
	wireThere  step = `give its providers the identifier`
	upThere    step = `pulumi up there`
	upHere     step = `pulumi up`
	runAudit   step = auditOfTheStack
	moveTunnel step = `put the new address in connectVia`
)

var (
	numberedStep = regexp.MustCompile(`(?m)^\s*\d\. .*$`)
	stepWords    = func() *regexp.Regexp {
		var choices []string
		for _, words := range []step{wireHere, setInUse, wireThere, upThere, upHere, runAudit, moveTunnel} {
			choices = append(choices, regexp.QuoteMeta(string(words)))
		}
		return regexp.MustCompile(strings.Join(choices, "|"))
	}()
)

// follow has the user do what a message says, in its order, and nothing else.
func (u *user) follow(t *testing.T, message string) {
	t.Helper()
	u.tell("follows the message")
	lines := numberedStep.FindAllString(message, -1)
	if lines == nil {
		require.Contains(t, message, moveTunnel, "%s: the message has no steps", u)
		u.todo = []step{moveTunnel}
	}
	for _, line := range lines {
		found := stepWords.FindAllString(line, -1)
		require.NotEmpty(t, found, "the user does not understand the step %q", line)
		for _, words := range found {
			u.todo = append(u.todo, step(words))
		}
	}
	u.takeEditingSteps()
}

// did reports whether a step was the next one to take, and takes it off the list.
func (u *user) did(s step) bool {
	if len(u.todo) == 0 || u.todo[0] != s {
		return false
	}
	u.todo = u.todo[1:]
	return true
}

// takeEditingSteps follows the steps up to the next that runs a command.
func (u *user) takeEditingSteps() {
	for {
		switch {
		case u.did(wireHere):
			u.wired = u.wired || !u.across
		case u.did(wireThere):
			u.wired = u.wired || u.across
			u.deployed.wired = u.wired
		case u.did(setInUse):
			u.inUse = true
		case u.did(moveTunnel):
			u.aliasAsEndpoint, u.tunnel = false, true
		default:
			return
		}
	}
}

// newUsers makes users of every kind in turn, and then a control in each of the two stacks.
func newUsers(t *testing.T, seed uint64, count int) (users []*user) {
	for i := range count + 2 {
		u := &user{
			name: fmt.Sprint("seeded-", i), across: i&1 != 0, atEKS: i&4 != 0, control: i >= count, program: program{lookedUp: i&2 != 0},
			random: rand.New(rand.NewPCG(seed, uint64(i))), cluster: startGateway(t),
		}
		u.proxyAddress, _ = startProxy(t, u.cluster.endpoint, u.cluster.alias)
		u.tell(fmt.Sprintf("across %t, at EKS %t, looked up %t", u.across, u.atEKS, u.lookedUp))
		u.publish()
		users = append(users, u)
	}
	return users
}
