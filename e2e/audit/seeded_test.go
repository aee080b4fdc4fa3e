package audit_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
)

var (
	editCount = flag.Int("edits", 150, "the least number of edits that TestSeededEdits makes")
	seed      = flag.Uint64("seed", 1, "the seed of TestSeededEdits")
	keepIn    = flag.String("previews", "", "a folder in which TestSeededEdits keeps each round's preview")
)

// TestSeededEdits edits generated programs, audits each preview, runs the update, and lets the objects' UIDs judge.
func TestSeededEdits(t *testing.T) {
	seen, edits, apps := map[string]int{}, 0, 0
	var mu sync.Mutex
	count := func(what string) {
		mu.Lock()
		defer mu.Unlock()
		seen[what]++
	}
	t.Run("round", func(t *testing.T) {
		for number := 0; edits < *editCount || number*editedProviders < len(providerEdits); number++ {
			r := newRound(*seed, number)
			edits, apps = edits+r.count, apps+len(r.edits)
			t.Run(fmt.Sprint(number), func(t *testing.T) {
				t.Parallel()
				r.run(t, count)
			})
		}
	})
	t.Logf("%d edits to %d programs, with seed %d", edits, apps, *seed)
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%5d %s", seen[what], what)
	}
	// The control: the updates really lost objects in each way, and really kept others.
	for _, what := range []string{
		"lost: still-declared", "lost: namespace-changed", "lost: same-cluster", "lost: cannot-tell", "lost: other-cluster", "lost: replaced", "lost: removed",
		"kept: hidden", "kept: no finding", "missing although declared", "lost unasked", "safe and fully shown",
		"gone: PersistentVolumeClaim", "gone: StatefulSet", "gone: Note", "gone: Namespace", "gone: CustomResourceDefinition",
	} {
		assert.Positive(t, seen[what], what)
	}
}

func (r *round) run(t *testing.T, count func(what string)) {
	current := r.before
	world := rig.NewWorld(t, aws, "eksauth")
	stack := world.GoStack("shop", current.run)
	current.providers[0].configure(stack)
	stack.Up()
	before := liveObjects(t)

	current = r.after
	current.providers[0].configure(stack)
	preview := stack.Preview(previewFlags...).Stdout
	if *keepIn != "" {
		require.NoError(t, os.WriteFile(filepath.Join(*keepIn, filepath.Base(t.Name())+".json"), []byte(preview), 0o600))
	}
	// Some edits make Helm fail, which must not stop the others.
	update := stack.Try("up", "--continue-on-error")
	after := liveObjects(t)
	t.Cleanup(func() {
		for _, d := range update.Diagnostics {
			if t.Failed() && d.Severity == "error" {
				t.Logf("the update said of %q: %s", d.URN, d.Message)
			}
		}
	})

	whole := runAudit(t, world, preview)
	require.NotContains(t, whole.ids(), "preview-failed")
	assertEachLossIsInOneFinding(t, preview, whole)
	for i, old := range r.before.apps {
		o := r.outcomeOf(t, i, before[old.id], after, update)
		story := fmt.Sprintf("%s, a %s, was %s and is %q, after: %s", old.id, old.objectKind(), old.form, r.after.apps[i].form, strings.Join(r.edits[i], "; "))
		own := r.previewOf(t, i, preview)
		o.check(t, world, own, story)
		if !old.patched { // Only --show-sames, which audit asks for, shows a Patch that has not changed.
			o.check(t, world, withoutExtraSteps(t, own), story+", without the extra steps")
		}
		if len(o.gone) > 0 {
			assert.True(t, slices.ContainsFunc(o.gone, whole.names), "%s: the whole preview's audit must name it", story)
		}
		o.tally(count, runAudit(t, world, own).ids())
	}
}

// outcome is what the update did to one app, as the API servers tell it.
type outcome struct {
	// gone are its objects whose UIDs are gone.
	gone []liveObject
	// missing is set if the object that the new program declares is not there.
	missing bool
	// lostData is set if anything but a ConfigMap is gone.
	lostData bool
	// lostUnasked is set if an object is gone, although the app stays in its cluster and no edit asked for that.
	lostUnasked bool
	// safe is set if its update succeeded, kept every UID, and had nothing unknown or secret.
	safe bool
}

func (r *round) outcomeOf(t *testing.T, i int, was []liveObject, now map[string][]liveObject, update rig.Result) outcome {
	old, next := r.before.apps[i], r.after.apps[i]
	require.True(t, slices.ContainsFunc(was, func(o liveObject) bool { return o.kind == old.objectKind() }), old.id)
	from, to := r.before.providers[old.provider], r.after.providers[next.provider]
	namespace := cmp.Or(next.namespace, to.namespace, to.contextNamespace, "default")
	failed := slices.ContainsFunc(update.Diagnostics, func(d apitype.DiagnosticEvent) bool { return isErrorOf(d, old.id) })
	isDeclared := func(o liveObject) bool {
		return o.kind == old.objectKind() && o.cluster == to.cluster() && o.Namespace == namespace && (o.Name == old.id) == (next.form != autoNamed)
	}

	o := outcome{gone: goneOf(was, now)}
	// An object that the update fails to make, with an error and at no cost to the old one, is no loss.
	o.missing = (next.form != absent || next.patched) && to.renderTo == "" && !slices.ContainsFunc(now[old.id], isDeclared) &&
		(slices.ContainsFunc(was, isDeclared) || !failed)
	o.lostData = slices.ContainsFunc(o.gone, func(o liveObject) bool { return o.kind != configMapKind })
	o.lostUnasked = len(o.gone) > 0 && !r.asksForLoss[i] && to.cluster() == from.cluster()
	o.safe = !failed && len(o.gone) == 0 && !next.unknownValue && !to.unknown && !r.after.providers[old.provider].unknown && !from.secret
	return o
}

var anyApp = regexp.MustCompile(`r\d+app\d+`)

// previewOf cuts a round's preview down to one app and its providers, as if that were the whole program.
func (r *round) previewOf(t *testing.T, i int, preview string) string {
	old, next := r.before.apps[i], r.after.apps[i]
	providers := []string{r.before.providers[old.provider].name, r.after.providers[old.provider].name, r.after.providers[next.provider].name}
	return cut(t, preview, func(_, urn string) bool {
		if _, name, isProvider := strings.Cut(urn, "::pulumi:providers:kubernetes::"); isProvider {
			return slices.Contains(providers, name)
		}
		return anyApp.FindString(urn) == old.id || strings.Contains(urn, "::pulumi:pulumi:Stack::shop-dev") && !anyApp.MatchString(urn)
	})
}

func (o outcome) check(t *testing.T, world *rig.World, preview, story string) {
	t.Helper()
	result := runAudit(t, world, preview)
	story += fmt.Sprint("; audit says ", result.ids())
	if o.missing || o.lostData || o.lostUnasked {
		assert.Equal(t, 1, result.exitCode, "a loss must fail: %s", story)
	}
	if len(o.gone) > 0 {
		assert.True(t, slices.ContainsFunc(o.gone, result.names), "a lost object must be named, or what held it: %s", story)
		assert.Equal(t, 1, runAudit(t, world, preview, "--strict").exitCode, "a lost object must fail --strict: %s", story)
	}
	if o.safe {
		assert.Zero(t, result.exitCode, "a safe update must pass: %s", story)
	}
}

func (o outcome) tally(count func(what string), findings []string) {
	fate := "kept: "
	if len(o.gone) > 0 {
		fate = "lost: "
	}
	count(fate + cmp.Or(strings.Join(findings, ", "), "no finding"))
	for _, lost := range o.gone {
		_, name, _ := strings.Cut(string(lost.kind), ":")
		count("gone: " + name)
	}
	for what, happened := range map[string]bool{"missing although declared": o.missing, "lost unasked": o.lostUnasked, "safe and fully shown": o.safe} {
		if happened {
			count(what)
		}
	}
}

// names reports whether a finding names the object. A Helm release has the name of its one object.
func (a audited) names(live liveObject) bool {
	return slices.ContainsFunc(a.Findings, func(f audit.Finding) bool {
		return slices.ContainsFunc(f.Objects, func(o audit.Object) bool { return o.Namespace == live.Namespace && o.Name == live.Name })
	})
}

func assertEachLossIsInOneFinding(t *testing.T, preview string, result audited) {
	var steps struct {
		Steps []struct {
			Op       string
			OldState apitype.ResourceV3
		}
	}
	require.NoError(t, json.Unmarshal([]byte(preview), &steps))
	named := map[string]int{}
	for _, f := range result.Findings {
		for _, workload := range f.Workloads {
			named[string(workload)]++
		}
	}
	for _, s := range steps.Steps {
		if old := s.OldState; (s.Op == "delete" || s.Op == "replace") && strings.HasPrefix(string(old.Type), "kubernetes:") && !strings.HasSuffix(string(old.Type), "Patch") && old.Custom && !old.RetainOnDelete {
			assert.Equal(t, 1, named[string(old.URN)], "findings for %s %s", s.Op, old.URN)
		}
	}
}
