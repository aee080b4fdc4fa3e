package audit_test

import "math/rand/v2"

// scene is an edit to an app of two resources. It is the app's only edit.
type scene struct {
	name string
	// prepare makes the app fit for the edit before the first update.
	prepare func(a *app, random *rand.Rand)
	apply   func(a *app)
}

func inItsNamespace(a *app, _ *rand.Rand) { a.beside.is, a.namespace = itsNamespace, a.id }
func ofItsCRD(a *app, _ *rand.Rand)       { a.beside.is, a.kind, a.form = itsCRD, crdKind, plain }
func inARelease(a *app, _ *rand.Rand)     { a.form = helmRelease }

func withFixedName(a *app, random *rand.Rand) {
	a.form = pick(random, []form{plain, configGroup, helmChart, helmRelease})
}

func withAPatch(a *app, random *rand.Rand) {
	withFixedName(a, random)
	a.patched = true
}

func besideAnEmptyRelease(a *app, random *rand.Rand) {
	a.form, a.beside.is, a.adoptableIn = pick(random, []form{plain, configGroup}), emptyRelease, "default"
}

func dropNeighbour(a *app) { a.beside = neighbour{} }

var scenes = []scene{
	{"its Namespace is mistyped", inItsNamespace, func(a *app) { a.beside.typo = "x" }},
	{"its CRD is removed", ofItsCRD, dropNeighbour},
	{"it becomes a Patch", withFixedName, func(a *app) { a.form, a.patched = absent, true }},
	{"it leaves a release", inARelease, func(a *app) { a.form, a.beside.is = plain, emptyRelease }},
	{"it enters a release", besideAnEmptyRelease, func(a *app) { a.form, a.beside, a.adoptableIn = helmRelease, neighbour{}, "" }},
	{"its Namespace is renamed with an alias", inItsNamespace, func(a *app) { a.beside.suffix, a.beside.aliased = "-new", true }},
	{"its Namespace is removed", inItsNamespace, dropNeighbour},
	{"its CRD is renamed", ofItsCRD, func(a *app) { a.beside.suffix = "-new" }},
	{"it is removed under its Patch", withAPatch, func(a *app) { a.form = absent }},
	{"it leaves a release for a ConfigGroup", inARelease, func(a *app) { a.form, a.beside.is = configGroup, emptyRelease }},
	{"it gains a label under its Patch", withAPatch, func(a *app) { a.revision = "second" }},
	{"its retained Namespace is removed", func(a *app, r *rand.Rand) { inItsNamespace(a, r); a.beside.retained = true }, dropNeighbour},
	{"its Namespace is renamed", inItsNamespace, func(a *app) { a.beside.suffix = "-new" }},
	{"its CRD is mistyped", ofItsCRD, func(a *app) { a.beside.typo = "x" }},
	{"it is removed with its Namespace", inItsNamespace, func(a *app) { a.form, a.beside = absent, neighbour{} }},
	{"its Patch is removed", withAPatch, func(a *app) { a.patched = false }},
	{"it gains a Patch", withFixedName, func(a *app) { a.patched = true }},
	{"it gains a label beside its CRD", ofItsCRD, func(a *app) { a.revision = "second" }},
}
