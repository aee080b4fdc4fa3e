package provider

import (
	"cmp"
	"context"
	"sync"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/memo"
)

// kubeconfigResource is eksauth:index:Kubeconfig. It exists only in the stack's state.
//
// In each preview or update, a Kubeconfig goes through these steps:
//
//  1. Check validates the inputs. If the program left out the endpoint or the CA, Check asks EKS, and resolve chooses
//     between that answer and the values of the last update.
//  2. Check returns the program's inputs, and adds one of its own, _resolved. That holds all that Check filled in,
//     which is how the later steps get it. See resolvedKey.
//  3. Diff compares the inputs, completed from _resolved, with those of the last update. Another name or endpoint is
//     a replacement, and any other change is an update. Diff makes no call.
//  4. For a replacement, the engine runs Check a second time. See storedForCheck.
//  5. Create and Update both call apply, which renders the outputs. If Check got no answer from EKS, the outputs are
//     unknown in a preview, and in an update apply asks again or fails.
//
// Read and Delete have nothing to change, so they never fail.
type kubeconfigResource struct {
	access *awsAccess
	// firstChecks maps a checkKey to the storedKubeconfig that Check was given. See storedForCheck.
	firstChecks sync.Map
	// signIns has the result of each exec block that checkSignIn ran, by the block's JSON.
	signIns memo.Memo[string, struct{}]
	// missingPrograms has each program that was warned of.
	missingPrograms sync.Map
}

func (r *kubeconfigResource) Check(ctx context.Context, req checkRequest[kubeconfigInputs, kubeconfigState]) (values[kubeconfigInputs], problem.Fields) {
	given := markAllCredentials(programInputs(req.news))
	in, faults := r.access.checkOffline(given)
	if len(faults) > 0 {
		return given, withoutCAObject(given, faults)
	}
	warnOfInputs(ctx, in)
	found, err := r.access.lookUpOrKeep(ctx, in, lastClusterOf(r.storedForCheck(ctx, req)))
	if err != nil {
		return given, faultsIn(err)
	}
	in = withFacts(in, found.clusterFacts)
	return given.with(resolvedKey, resolvedProperty(given, in, found.ARN)), r.checkSignIn(ctx, in)
}

// checkKey names one resource in one preview or update.
type checkKey struct{ urn, seed string }

// storedForCheck returns what the stack's state holds for the resource that is being checked.
//
// The engine checks a replacement twice. It sends the old values only the first time, but gives Create the result of
// the second. With no old values, the second Check would take a rotated CA that the first had held back, and that Diff
// never showed. So the first Check's old values are kept for the second.
//
// This is safe because they cannot reach any other Check. Both Checks of a replacement have the same URN and random
// seed, every other run has another seed, and the values are dropped once used. They cannot tie a new cluster to the
// old one either: resolve keeps an old value only while the inputs or the endpoint still name the same cluster.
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
	state, err := r.apply(ctx, req, lastCluster{})
	// The ID is the resource's name in the program, because any input could be a secret and an ID is never hidden.
	return cmp.Or(req.name, "kubeconfig"), state, err
}

func (r *kubeconfigResource) Update(ctx context.Context, old storedKubeconfig, req applyRequest[kubeconfigInputs]) (values[kubeconfigState], error) {
	return r.apply(ctx, req, lastClusterOf(old))
}

func (r *kubeconfigResource) Read(ctx context.Context, old storedKubeconfig) (storedKubeconfig, error) {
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
func (r *kubeconfigResource) apply(ctx context.Context, req applyRequest[kubeconfigInputs], last lastCluster) (state values[kubeconfigState], err error) {
	given, faults := r.access.checkOffline(req.inputs)
	if len(faults) > 0 {
		return state, invalid(faults)
	}
	checked := req.inputs.V.Resolved.clusterFacts
	found, err := resolve(given, last, checked)
	if err == nil && !req.preview && needsLookup(withFacts(given, found.clusterFacts)) {
		r.access.forgetFailures()
		found, err = r.access.lookUp(ctx, given, last)
	}
	if err != nil {
		return state, err
	}
	in := withFacts(given, found.clusterFacts)
	outputs, err := renderOutputs(in)
	if err != nil {
		return state, err
	}
	state = decode[kubeconfigState](outputs.raw)
	if found.ARN != checked.ARN { // The inputs are already saved, so what Check did not find goes into the state.
		state = state.with(resolvedKey, resolvedProperty(given, in, found.ARN))
	}
	if !state.unknown("exec") {
		r.warnOfMissingProgram(ctx, in.V.Login, state.V.Exec.Command)
	}
	if in.V.WaitUntilReady && !req.preview {
		err = waitUntilReady(ctx, in.V.Config(), cmp.Or(req.timeout, defaultReadyTimeout))
	}
	return state, err
}
