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
		"kept: hidden", "kept: no finding", "missing although declared", "lost to its provider", "safe and fully shown",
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

	whole := runAudit(t, world, preview)
	require.NotContains(t, whole.ids(), "preview-failed")
	assertEachLossIsInOneFinding(t, preview, whole)
	for i, old := range r.before.apps {
		require.Len(t, before[old.id], 1, old.id)
		o := r.outcomeOf(i, before[old.id][0], after[old.id], update)
		story := fmt.Sprintf("%s was %s and is %q, after: %s", old.id, old.form, r.after.apps[i].form, strings.Join(r.edits[i], "; "))
		own := r.previewOf(t, i, preview)
		// A preview does not say which provider a hidden component has. The only sign of its move is an idle provider, and
		// a preview shows one only if it is explicit, and only with the extra steps. With no sign, --strict has to stop it.
		next := r.after.apps[i]
		movesUnseen := next.unknownValue && (next.form == helmChart || next.form == configGroup) && next.provider != old.provider
		o.check(t, world, own, story, movesUnseen && next.provider == 0)
		o.check(t, world, withoutExtraSteps(t, own), story+", without the extra steps", movesUnseen)
		if o.gone {
			assert.True(t, whole.names(o.was), "%s: the whole preview's audit must name it", story)
		}
		o.tally(count, runAudit(t, world, own).ids())
	}
}

// liveObject is a ConfigMap, and its cluster.
type liveObject struct {
	rig.Object
	cluster *rig.Cluster
}

// liveObjects returns the ConfigMaps of both clusters, by their app.
func liveObjects(t *testing.T) map[string][]liveObject {
	objects := map[string][]liveObject{}
	for _, cluster := range []*rig.Cluster{orchid, lily} {
		for _, o := range cluster.ConfigMaps(t) {
			objects[o.Labels["app"]] = append(objects[o.Labels["app"]], liveObject{o, cluster})
		}
	}
	return objects
}

// outcome is what the update did to one app, as the API servers tell it.
type outcome struct {
	was liveObject
	// gone is set if its UID is gone, and missing if the object that the new program declares is not there.
	gone, missing bool
	// lostToProvider is set if it is gone, although it stays in its cluster and no edit asked for that.
	lostToProvider bool
	// safe is set if its update succeeded, kept its UID, and had nothing unknown or secret.
	safe bool
}

func (r *round) outcomeOf(i int, was liveObject, now []liveObject, update rig.Result) outcome {
	old, next := r.before.apps[i], r.after.apps[i]
	from, to := r.before.providers[old.provider], r.after.providers[next.provider]
	namespace := cmp.Or(next.namespace, to.namespace, to.contextNamespace, "default")
	failed := slices.ContainsFunc(update.Diagnostics, func(d apitype.DiagnosticEvent) bool {
		return d.Severity == "error" && strings.Contains(d.URN, old.id)
	})

	o := outcome{was: was, gone: !slices.ContainsFunc(now, func(o liveObject) bool { return o.UID == was.UID })}
	isDeclared := func(o liveObject) bool {
		return o.cluster == to.cluster() && o.Namespace == namespace && (o.Name == old.id) == (next.form != autoNamed)
	}
	// An object that the update fails to make, with an error and at no cost to the old one, is no loss.
	o.missing = next.form != absent && to.renderTo == "" && !slices.ContainsFunc(now, isDeclared) && (isDeclared(was) || !failed)
	o.lostToProvider = o.gone && !r.asksForLoss[i] && to.cluster() == was.cluster
	o.safe = !failed && !o.gone && !next.unknownValue && !to.unknown && !r.after.providers[old.provider].unknown && !from.secret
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

func (o outcome) check(t *testing.T, world *rig.World, preview, story string, hasNoSign bool) {
	t.Helper()
	result := runAudit(t, world, preview)
	story += fmt.Sprint("; audit says ", result.ids())
	if (o.missing || o.lostToProvider) && !hasNoSign {
		assert.Equal(t, 1, result.exitCode, "a loss must fail: %s", story)
	}
	if o.gone {
		assert.True(t, result.names(o.was), "a lost object must be named: %s", story)
		assert.Equal(t, 1, runAudit(t, world, preview, "--strict").exitCode, "a lost object must fail --strict: %s", story)
	}
	if o.safe {
		assert.Zero(t, result.exitCode, "a safe update must pass: %s", story)
	}
}

func (o outcome) tally(count func(what string), findings []string) {
	fate := "kept: "
	if o.gone {
		fate = "lost: "
	}
	count(fate + cmp.Or(strings.Join(findings, ", "), "no finding"))
	for what, happened := range map[string]bool{"missing although declared": o.missing, "lost to its provider": o.lostToProvider, "safe and fully shown": o.safe} {
		if happened {
			count(what)
		}
	}
}

// names reports whether a finding names the object. A Helm release has the name of its one ConfigMap.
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
		if old := s.OldState; (s.Op == "delete" || s.Op == "replace") && strings.HasPrefix(string(old.Type), "kubernetes:") && old.Custom && !old.RetainOnDelete {
			assert.Equal(t, 1, named[string(old.URN)], "findings for %s %s", s.Op, old.URN)
		}
	}
}
