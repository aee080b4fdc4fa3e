package provider

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/memo"
)

// kubeconfigResource is eksauth:index:Kubeconfig. It exists only in the stack's state.
//
// In each preview or update, a Kubeconfig goes through these steps:
//
//  1. Check validates the inputs. If the program left out the endpoint or the CA, Check asks EKS, and resolve falls back
//     on the last update if there is no answer. chooseEntry then says whether the cluster entry may change.
//  2. Check returns the program's inputs, and adds one of its own, _resolved. That holds all that Check filled in or
//     decided, which is how the later steps get it. See resolvedKey.
//  3. Diff compares the inputs, completed from _resolved, with those of the last update. Another name or endpoint is
//     a replacement, and any other change is an update. Diff makes no call.
//  4. For a replacement, the engine runs Check a second time. See storedForCheck.
//  5. Create and Update both call apply, which renders the outputs. If Check got no answer from EKS, the outputs are
//     unknown in a preview, and in an update apply asks again or fails.
//
// Diff and Update repeat Check's decision with the stored outputs at hand, which engines before 3.277 do not give to Check.
//
// Read and Delete have nothing to change, so they never fail.
type kubeconfigResource struct {
	access *awsAccess
	// fromSource holds what runsFromSource said at the handshake.
	fromSource *atomic.Bool
	// firstChecks maps a checkKey to the storedKubeconfig that Check was given. See storedForCheck.
	firstChecks sync.Map
	// refreshing has the URN of each resource that was read, and has not been checked since.
	refreshing sync.Map
	// signIns has the result of each exec block that checkSignIn ran, by the block's JSON.
	signIns memo.Memo[string, struct{}]
	// missingPrograms has each program that was warned of.
	missingPrograms sync.Map
	shellWarning    sync.Once
}

func (r *kubeconfigResource) Check(ctx context.Context, req checkRequest[kubeconfigInputs, kubeconfigState]) (values[kubeconfigInputs], problem.Fields) {
	r.refreshing.Delete(urnOf(ctx))
	given := markAllCredentials(programInputs(req.news))
	in, faults := r.access.checkOffline(given)
	if faults = append(faults, r.checkPluginCanRun(in)...); len(faults) > 0 {
		return given, faults
	}
	warnOfInputs(ctx, in)
	old := r.storedForCheck(ctx, req)
	last := lastUpdateOf(old)
	facts, err := r.access.lookUpOrKeep(ctx, in, last)
	if err != nil {
		return given, faultsIn(err)
	}
	if old.inputs.raw.Len() == 0 {
		r.warnOfShellCredentials(ctx, in)
	}
	choice := chooseEntry(in, facts, last)
	faults = slices.Concat(
		checkSameSource(in, old.state.V.kubeconfigOutputs),
		r.access.reportEntry(ctx, choice, in, last),
		checkMove(ctx, req.urn, choice.rendered, last),
		r.checkSignIn(ctx, choice.rendered))
	return given.with(resolvedKey, resolvedProperty(given, choice, facts.ARN, moves(choice.rendered, last))), faults
}

// checkKey names one resource in one preview or update.
type checkKey struct{ urn, seed string }

// storedForCheck returns what the stack's state holds for the resource that is being checked.
//
// The engine checks a replacement twice. It sends the old values only the first time, but gives Create the result of
// the second. With no old values, the second Check would change a cluster entry that the first had kept, in a way that Diff
// never showed. So the first Check's old values are kept for the second.
//
// This is safe because they cannot reach any other Check. Both Checks of a replacement have the same URN and random
// seed, every other run has another seed, and the values are dropped once used. They cannot tie a new cluster to the
// old one either: an old value is kept only while the inputs or the endpoint still name the same cluster.
func (r *kubeconfigResource) storedForCheck(ctx context.Context, req checkRequest[kubeconfigInputs, kubeconfigState]) storedKubeconfig {
	key := checkKey{req.urn, req.seed}
	if req.old.inputs.raw.Len() > 0 {
		r.firstChecks.Store(key, req.old)
		return req.old
	}
	kept, _ := r.firstChecks.LoadAndDelete(key)
	old, _ := kept.(storedKubeconfig)
	hideSecretsOf(ctx, old.inputs)
	return old
}

func (r *kubeconfigResource) Create(ctx context.Context, req applyRequest[kubeconfigInputs]) (string, values[kubeconfigState], error) {
	state, err := r.apply(ctx, req, lastUpdate{})
	// The ID is the resource's name in the program, because any input could be a secret and an ID is never hidden.
	return cmp.Or(req.name, "kubeconfig"), state, err
}

func (r *kubeconfigResource) Update(ctx context.Context, old storedKubeconfig, req applyRequest[kubeconfigInputs]) (values[kubeconfigState], error) {
	last := lastUpdateOf(old)
	in, _ := r.access.checkOffline(req.inputs) // apply reports the faults.
	if err := invalid(checkSameSource(in, old.state.V.kubeconfigOutputs)); err != nil {
		return values[kubeconfigState]{}, err
	}
	if !req.preview && !in.V.WaitUntilReady { // That wait also gives a new role's trust time to apply, and fails if it never does.
		if err := r.access.checkNewRole(ctx, in, last); err != nil {
			return values[kubeconfigState]{}, err
		}
	}
	return r.apply(ctx, req, last)
}

func (r *kubeconfigResource) Read(ctx context.Context, old storedKubeconfig) (storedKubeconfig, error) {
	r.refreshing.Store(urnOf(ctx), true)
	if config, ok := old.state.V.config(); ok && old.inputs.V.CheckSignIn {
		if err := r.signIn(ctx, config); err != nil {
			warn(ctx, "checkSignIn: %s", problem.Text(err))
		}
	}
	return old, nil
}

func (*kubeconfigResource) Delete(context.Context, storedKubeconfig) error {
	return nil
}

// apply makes the state of a new or updated Kubeconfig.
func (r *kubeconfigResource) apply(ctx context.Context, req applyRequest[kubeconfigInputs], last lastUpdate) (state values[kubeconfigState], err error) {
	given, faults := r.access.checkOffline(req.inputs)
	if len(faults) > 0 {
		return state, invalid(faults)
	}
	checked := req.inputs.V.Resolved
	facts, err := resolve(given, last, checked.clusterFacts)
	if err == nil && !req.preview && needsLookup(withFacts(given, facts)) {
		r.access.forgetFailures()
		facts, err = r.access.lookUp(ctx, given, last)
	}
	if err != nil {
		return state, err
	}
	choice := chooseEntry(given, facts, last)
	if err := invalid(choice.refusal(given, last)); err != nil {
		return state, err
	}
	asChecked := withKeptEntry(withFacts(given, facts), req.inputs.raw.Get(resolvedKey))
	if last.Endpoint == "" { // This is a Create. If it is that of a replacement, only Check has seen the last update.
		choice.rendered = asChecked
	}
	in := choice.rendered
	outputs, err := renderOutputs(in)
	if err != nil {
		return state, err
	}
	state = decode[kubeconfigState](outputs.raw)
	// The inputs are already saved, so what Check did not find or decide goes into the state.
	if facts.ARN != checked.ARN || asChecked.V.Connection != in.V.Connection {
		state = state.with(resolvedKey, resolvedProperty(given, choice, facts.ARN, false))
	}
	if !state.unknown("exec") {
		r.warnOfMissingProgram(ctx, in.V.Login, state.V.Exec.Command)
	}
	if req.preview {
		return state, nil
	}
	return state, waitForCluster(ctx, in, checked, cmp.Or(req.timeout, defaultReadyTimeout))
}
