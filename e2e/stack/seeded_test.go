package stack_test

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

var (
	seed       = flag.Uint64("seed", 1, "the seed of TestSeededUsersOfTheObviousProgram")
	userCount  = flag.Int("users", 8, "how many users it has")
	roundCount = flag.Int("rounds", 5, "in how many rounds they edit their programs")
)

// TestSeededUsersOfTheObviousProgram has users edit their Kubeconfigs while EKS rotates their CAs. They answer our
// messages at random. Nobody may lose a workload, and following the messages must end with the change made.
func TestSeededUsersOfTheObviousProgram(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "eksauth")
	s := &session{t: t, platform: newFleet(world), app: newApp(world), users: newUsers(t, *seed, *userCount), seen: map[string]int{}}
	s.update(nil)
	for range *roundCount {
		for _, u := range s.users {
			s.disturb(u)
		}
		s.update(s.answerRefusals())
	}

	// The longest way out is a refused endpoint, a warning of a new CA, and then the two updates of the steps.
	s.settling = true
	for rounds := 0; rounds == 0 || slices.ContainsFunc(s.users, s.isUnsettled); rounds++ {
		require.Less(t, rounds, 4, "following the messages does not end: %v", slices.DeleteFunc(slices.Clone(s.users), func(u *user) bool { return !s.isUnsettled(u) }))
		s.update(s.answerRefusals())
	}
	s.assertEachChangeIsMade()

	for _, what := range slices.Sorted(maps.Keys(s.seen)) {
		t.Logf("%4d %s", s.seen[what], what)
	}
	for _, what := range []string{"is refused", "retries", "follows a refusal", "is told of a postponed change", "loses the workload, as a control"} {
		assert.Positive(t, s.seen[what], what)
	}
}

// session runs many users side by side. The platform stack has every Kubeconfig, and the app stack the providers of
// the users who work across two stacks.
type session struct {
	t             *testing.T
	platform, app *fleet
	users         []*user
	// settling is set once the edits are over. Users then follow every message.
	settling bool
	// last is the platform's last update, and revision the label of every workload but the controls'.
	last     rig.Result
	revision string
	seen     map[string]int
}

func (s *session) note(u *user, event string) {
	s.seen[event]++
	u.tell(event)
}

func (s *session) isUnsettled(u *user) bool {
	return len(u.todo) > 0 || s.last.Warnings(u.name) != ""
}

// disturb is what happens between two updates. A user who is following steps makes no other edit, but EKS does not wait.
func (s *session) disturb(u *user) {
	if u.control && u.uid != orchid.UID(s.t, u.name) {
		return
	}
	u.renamed = u.control && !u.renamed
	for range 1 + u.random.IntN(3) {
		switch {
		case u.random.IntN(3) == 0:
			s.note(u, u.cluster.rotate(s.t))
		case len(u.todo) == 0:
			s.seen["edits"]++
			u.edit()
		}
		if u.control { // After two steps of a rotation, its old provider could not even delete.
			break
		}
	}
	u.publish()
}

// answerRefusals lets each user whom the Kubeconfig refuses react, until it accepts them or they give up for now. It
// returns those who gave up.
//
// A refusal ends the whole update, so the users' previews come first, as in pulumi up. They leave the providers out,
// which are slow to start.
func (s *session) answerRefusals() (stuck []*user) {
	for {
		clear(s.platform.units)
		for _, u := range s.users {
			if !slices.Contains(stuck, u) && !u.control {
				s.platform.units[u.name] = unit{inputs: u.unit().inputs, kubeconfigOnly: true}
			}
		}
		preview := s.platform.Try("preview")
		if preview.ExitCode == 0 {
			return stuck
		}
		refused := slices.IndexFunc(s.users, func(u *user) bool { return strings.Contains(preview.Errors(u.name), "has a problem") })
		require.NotEqual(s.t, -1, refused, "%s", preview)
		if u := s.users[refused]; !s.react(u, preview.Errors(u.name)) {
			stuck = append(stuck, u)
		}
	}
}

// react has a user answer a refusal, and reports whether they changed the program.
func (s *session) react(u *user, refusal string) bool {
	require.Empty(s.t, u.todo, "%s: refused while following the steps: %s", u, refusal)
	s.note(u, "is refused")
	switch choice := u.random.IntN(5); {
	case s.settling || choice < 2:
		s.seen["follows a refusal"]++
		u.follow(s.t, refusal)
		return true
	case choice == 2 && u.program != u.deployed:
		s.note(u, "undoes the edits")
		u.program = u.deployed
		return true
	}
	s.note(u, "retries")
	require.NotEmpty(s.t, s.platform.tryAlone(s.t, "up", u.name, u.unit()), "%s", u)
	return false
}

// update updates both stacks for all but the users who are stuck, and judges by the UIDs.
func (s *session) update(stuck []*user) {
	var excluded []string
	for _, u := range s.users {
		declared := s.labelled(u, u.unit())
		if slices.Contains(stuck, u) {
			excluded = append(excluded, "--exclude", kubeconfigURN+u.name)
			declared.wired = u.deployed.wired // Pulumi cannot exclude a provider.
		}
		s.platform.units[u.name] = declared
	}
	s.last = s.platform.Up(excluded...)
	for _, u := range s.users {
		if !slices.Contains(stuck, u) {
			u.deployed = u.program
			u.did(upHere)
			u.takeEditingSteps()
		}
		if u.across {
			s.app.units[u.name] = s.labelled(u, unit{wired: u.deployed.wired})
		}
	}
	s.app.Up()
	for _, u := range s.users {
		u.did(upThere)
		if u.did(runAudit) {
			s.assertAuditFindsTheIdentifier(u)
		}
		s.judge(u)
		s.readWarnings(u)
	}
}

func (s *session) labelled(u *user, declared unit) unit {
	if !u.control {
		declared.revision = s.revision
	}
	return declared
}

func (s *session) assertAuditFindsTheIdentifier(u *user) {
	stack := s.platform
	if u.across {
		stack = s.app
	}
	report := stack.audit(s.t, stack.Pulumi("stack", "export", "--show-secrets"))
	require.Contains(s.t, report.of(u.name), "no-protect", "%s: audit must have seen the provider", u)
	require.NotContains(s.t, report.of(u.name), "no-identifier", "%s", u)
}

func (s *session) judge(u *user) {
	u.tell("UP")
	switch uid := orchid.UID(s.t, u.name); {
	case u.uid == "":
		require.NotEmpty(s.t, uid, "%s", u)
		u.uid = uid
	case !u.control:
		require.Equal(s.t, u.uid, uid, "the workload was lost. %s", u)
	case uid != u.uid && !slices.Contains(u.story, "loses the workload, as a control"):
		s.note(u, "loses the workload, as a control")
	}
}

// readWarnings has a user who is told of a new CA follow the steps, sooner or later.
func (s *session) readWarnings(u *user) {
	warnings := s.last.Warnings(u.name)
	switch {
	case strings.Contains(warnings, postponedWarning):
		s.note(u, "is told of a postponed change")
	case warnings != "":
		require.False(s.t, u.inUse, "%s: a safe user is warned: %s", u, warnings)
		s.note(u, "is warned of a new CA")
		if s.settling || u.random.IntN(3) == 0 {
			u.follow(s.t, warnings)
		}
	}
}

// assertEachChangeIsMade checks each entry, and that the provider can write to the cluster with it.
func (s *session) assertEachChangeIsMade() {
	outputs := s.platform.Outputs()
	s.revision = "last"
	s.update(nil)
	labels := map[string]string{}
	for _, configMap := range orchid.ConfigMaps(s.t) {
		labels[configMap.Name] = configMap.Labels["revision"]
	}
	for _, u := range s.users {
		if !u.control {
			asked, written := entryAskedFor(s.t, u.passedInputs()), entryIn(s.t, outputs[u.name])
			if u.lookedUp && !u.inUse && !u.follows { // Keeping a CA that EKS has retired breaks nothing, so no message asks for that change.
				assert.Subset(s.t, written.certificates, asked.certificates, "%s", u)
				written.certificates = asked.certificates
			}
			assert.Equal(s.t, asked, written, "%s", u)
			assert.Equal(s.t, s.revision, labels[u.name], "%s", u)
			assert.NotContains(s.t, s.last.Changes(), "update Kubeconfig "+u.name, "%s", u)
		}
	}
}
