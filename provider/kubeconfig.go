package provider

import (
	"cmp"
	"context"
	"sync"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// kubeconfigResource is eksauth:index:Kubeconfig. It stands for nothing outside the stack's state.
type kubeconfigResource struct {
	access *awsAccess
	// signIns has the result of each exec block that checkSignIn ran.
	signIns memo[struct{}]
	// missingPrograms has each program that was warned of.
	missingPrograms sync.Map
}

// Check makes the look-up, since Diff may make no call, and hands on the result under resolvedKey.
func (r *kubeconfigResource) Check(ctx context.Context, req checkRequest[kubeconfigInputs, kubeconfigState]) (values[kubeconfigInputs], problem.Fields) {
	given := markAllCredentials(programInputs(req.news))
	in, faults := r.access.settle(given)
	if len(faults) > 0 {
		return given, faults
	}
	warnOfRegion(ctx, in)
	found, err := r.access.lookUpOrKeep(ctx, in, lastClusterOf(req.old))
	if err != nil {
		return given, faultsIn(err)
	}
	in = withFacts(in, found.clusterFacts)
	return given.with(resolvedKey, filledIn(given, in, found.ARN)), r.checkSignIn(ctx, in)
}

func (r *kubeconfigResource) Create(ctx context.Context, req applyRequest[kubeconfigInputs]) (string, values[kubeconfigState], error) {
	state, err := r.apply(ctx, req, lastCluster{})
	// The ID is the resource's own name: any input could be a secret, and an ID cannot be one.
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

func (r *kubeconfigResource) apply(ctx context.Context, req applyRequest[kubeconfigInputs], last lastCluster) (state values[kubeconfigState], err error) {
	settled, faults := r.access.settle(req.inputs)
	if len(faults) > 0 {
		return state, invalid(faults)
	}
	checked := req.inputs.V.Resolved.clusterFacts
	found, err := resolve(settled, last, checked)
	if err == nil && !req.preview && needsLookup(withFacts(settled, found.clusterFacts)) {
		r.access.forgetFailures()
		found, err = r.access.lookUp(ctx, settled, last)
	}
	if err != nil {
		return state, err
	}
	in := withFacts(settled, found.clusterFacts)
	outputs, err := renderOutputs(in)
	if err != nil {
		return state, err
	}
	state = decode[kubeconfigState](outputs.raw)
	if found.ARN != checked.ARN {
		state = state.with(resolvedKey, filledIn(settled, in, found.ARN))
	}
	if !state.unknown("exec") {
		r.warnOfMissingProgram(ctx, in.V.Login, state.V.Exec.Command)
	}
	if in.V.WaitUntilReady && !req.preview {
		err = waitUntilReady(ctx, in.V.Config(), cmp.Or(req.timeout, defaultReadyTimeout))
	}
	return state, err
}
