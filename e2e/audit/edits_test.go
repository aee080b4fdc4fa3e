package audit_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// providerEdit changes a provider, and so touches each of its apps.
type providerEdit struct {
	name string
	// prepare, if set, makes the provider fit for the edit before the first update.
	prepare, apply func(p *provider)
}

var providerEdits = []providerEdit{
	{name: "gains a namespace", apply: func(p *provider) { p.namespace = "blue" }},
	{name: "gains a CA", prepare: unidentified, apply: func(p *provider) { p.route = withBundle }},
	{name: "moves to another cluster", apply: func(p *provider) { p.route = toLily }},
	{name: "moves to a gateway", apply: func(p *provider) { p.route = throughGateway }},
	{name: "has an unknown role", prepare: identified, apply: func(p *provider) { p.unknown = true }},
	{name: "drops its context's namespace", prepare: func(p *provider) { p.contextNamespace = "blue" }, apply: func(p *provider) { p.contextNamespace = "" }},
	{name: "moves to a tunnel", apply: func(p *provider) { p.route = throughTunnel }},
	{name: "has an unknown role and gains a CA", prepare: unidentified, apply: func(p *provider) { p.unknown, p.route = true, withBundle }},
	{name: "is renamed", apply: func(p *provider) { p.name += "-new" }},
	{name: "has an unknown role and gains a namespace", prepare: identified, apply: func(p *provider) { p.unknown, p.namespace = true, "blue" }},
	{name: "swaps its identifier", prepare: func(p *provider) { p.identifier = "orchid" }, apply: identified},
	{name: "is renamed with an alias", apply: func(p *provider) { p.name, p.aliasOf = p.name+"-new", p.name }},
	{name: "gains a role", apply: func(p *provider) { p.assumesRole = true }},
	{name: "is secret and gains a CA", prepare: func(p *provider) { p.secret = true }, apply: func(p *provider) { p.route = withBundle }},
	{name: "has an unknown role, identified or not", apply: func(p *provider) { p.unknown = true }},
	{name: "starts to render", prepare: unidentified, apply: func(p *provider) { p.renderTo = "rendered-" + p.name }},
	{name: "is renamed and gains a CA", apply: func(p *provider) { p.name, p.route = p.name+"-new", withBundle }},
}

func identified(p *provider)   { p.identifier = "ours" }
func unidentified(p *provider) { p.identifier = "" }

var defaultProviderEdits = []providerEdit{
	{},
	{name: "gains a namespace", apply: func(p *provider) { p.namespace = "blue" }},
	{name: "gains a CA", apply: func(p *provider) { p.route = withBundle }},
}

var forms = []form{plain, plain, autoNamed, configGroup, helmChart, helmRelease}

var kinds = []kind{configMapKind, configMapKind, configMapKind, claimKind, statefulKind, noteKind}

// Each stack has the default provider, two that no edit touches, and then those that are edited.
const (
	steadyProvider = 1
	// tunnelProvider has another cluster entry than steadyProvider, for the same cluster.
	tunnelProvider = 2
)

type appEdit struct {
	name  string
	apply func(before, after *app, random *rand.Rand)
	// asksForLoss is set if the edit itself tells Pulumi to delete the object or make it anew.
	asksForLoss bool
}

var appEdits = []appEdit{
	{name: "rename", apply: func(_, a *app, _ *rand.Rand) { a.suffix = "-new" }, asksForLoss: true},
	{name: "rename with an alias", apply: func(_, a *app, _ *rand.Rand) { a.suffix, a.aliased = "-new", true }},
	{name: "new parent", apply: func(_, a *app, _ *rand.Rand) { a.inside = true }, asksForLoss: true},
	{name: "new parent with an alias", apply: func(_, a *app, _ *rand.Rand) { a.inside, a.aliased = true, true }},
	{name: "another form", apply: func(_, a *app, r *rand.Rand) {
		a.form = pick(r, slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return f == a.form }))
	}, asksForLoss: true},
	{name: "own namespace", apply: func(_, a *app, _ *rand.Rand) { a.namespace = "green" }, asksForLoss: true},
	{name: "another provider", apply: func(_, a *app, r *rand.Rand) {
		a.provider = pick(r, slices.DeleteFunc([]int{0, steadyProvider, tunnelProvider}, func(i int) bool { return i == a.provider }))
	}},
	{name: "new data", apply: func(_, a *app, _ *rand.Rand) { a.value = "second" }, asksForLoss: true},
	{name: "new label", apply: func(_, a *app, _ *rand.Rand) { a.revision = "second" }},
	{name: "unknown value", apply: func(_, a *app, _ *rand.Rand) { a.unknownValue = true }},
	{name: "removal", apply: func(_, a *app, _ *rand.Rand) { a.form = absent }, asksForLoss: true},
	{name: "retained removal", apply: func(b, a *app, _ *rand.Rand) { b.retained, a.form = true, absent }},
	{name: "retained rename", apply: func(b, a *app, _ *rand.Rand) { b.retained, a.suffix = true, "-new" }},
	{name: "retainOnDelete", apply: func(_, a *app, _ *rand.Rand) { a.retained = true }},
	{name: "forced replacement", apply: func(_, a *app, _ *rand.Rand) { a.replacedOnChange, a.unknownValue = true, true }, asksForLoss: true},
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// round is one stack: a program, and the same after many independent edits.
type round struct {
	before, after program
	// edits holds each app's edits by name, its provider's included.
	edits [][]string
	// asksForLoss is set for each app that has such an edit.
	asksForLoss []bool
	// count counts an edit to a provider once, however many apps it has.
	count int
}

const (
	editedProviders = 6
	appsPerProvider = 6
	scenesPerRound  = 6
)

// newRound makes the round of a number. Rounds take the providers' edits and the scenes in turn, so that a few of them have all.
func newRound(seed uint64, number int) *round {
	random := rand.New(rand.NewPCG(seed, uint64(number)))
	r := &round{}
	add := func(p provider, edit providerEdit, apps int) {
		if edit.prepare != nil {
			edit.prepare(&p)
		}
		r.before.providers = append(r.before.providers, p)
		if edit.apply != nil {
			edit.apply(&p)
			r.count++
		}
		r.after.providers = append(r.after.providers, p)
		for range apps {
			r.addApp(r.newApp(number, random), edit.name, random)
		}
	}
	add(provider{}, defaultProviderEdits[number%len(defaultProviderEdits)], appsPerProvider)
	add(provider{name: "steady", identifier: "ours"}, providerEdit{}, 3*appsPerProvider)
	for i := range scenesPerRound {
		s, before := scenes[(number*scenesPerRound+i)%len(scenes)], r.newApp(number, random)
		s.prepare(&before, random)
		after := before
		s.apply(&after)
		r.add(before, after, []string{s.name}, false)
		r.count++
	}
	add(provider{name: "tunnel", route: throughTunnel}, providerEdit{}, 0)
	for i := range editedProviders {
		p := provider{name: fmt.Sprintf("edited%d", i), identifier: pick(random, []string{"", "ours"})}
		add(p, providerEdits[(number*editedProviders+i)%len(providerEdits)], appsPerProvider)
	}
	return r
}

// newApp returns an app of the last provider.
func (r *round) newApp(number int, random *rand.Rand) app {
	return app{
		id: fmt.Sprintf("r%dapp%03d", number, len(r.edits)), provider: len(r.before.providers) - 1,
		form: pick(random, forms), kind: pick(random, kinds), namespace: pick(random, []string{"", "", "default"}),
	}
}

// addApp adds an app with one or two edits. Its provider's edit, if that has one, is the first.
func (r *round) addApp(before app, providerEdit string, random *rand.Rand) {
	after, asksForLoss := before, false
	var edits []string
	if providerEdit != "" {
		edits = append(edits, "its provider "+providerEdit)
	}
	for _, i := range random.Perm(len(appEdits))[:1+random.IntN(2)-len(edits)] {
		appEdits[i].apply(&before, &after, random)
		edits, asksForLoss = append(edits, appEdits[i].name), asksForLoss || appEdits[i].asksForLoss
		r.count++
	}
	// The provider fails the whole preview if an immutable field changes under a fixed name.
	if (before.kind == claimKind || before.kind == statefulKind) && after.value != before.value && after.form != autoNamed {
		before.kind, after.kind = noteKind, noteKind
	}
	// A provider that only renders cannot look a custom kind up, which ends the whole program.
	if before.kind == noteKind && r.after.providers[before.provider].renderTo != "" {
		before.kind, after.kind = configMapKind, configMapKind
	}
	// Helm would otherwise refuse to install over the object. That stops a real update before it deletes anything.
	if after.form == helmRelease && before.form != helmRelease {
		from := r.before.providers[before.provider]
		before.adoptableIn = cmp.Or(before.namespace, from.namespace, from.contextNamespace, "default")
	}
	r.add(before, after, edits, asksForLoss)
}

func (r *round) add(before, after app, edits []string, asksForLoss bool) {
	r.before.apps, r.after.apps = append(r.before.apps, before), append(r.after.apps, after)
	r.edits, r.asksForLoss = append(r.edits, edits), append(r.asksForLoss, asksForLoss)
}
