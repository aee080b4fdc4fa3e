package provider

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const defaultReadyTimeout = 10 * time.Minute

// kubeconfigResource is eksauth:index:Kubeconfig. It stands for nothing outside the stack's state.
type kubeconfigResource struct {
	access *awsAccess
	// lastByURN carries a resource's stored values from the first Check of a replacement to the
	// second, which the engine gives none.
	lastByURN sync.Map
}

type storedKubeconfig = stored[kubeconfigInputs, kubeconfigState]

func (r *kubeconfigResource) Check(ctx context.Context, req checkRequest[kubeconfigInputs, kubeconfigState]) (values[kubeconfigInputs], problem.Fields) {
	in, faults := r.access.settle(req.news.without(fieldNames[lookupNotes]()...))
	if len(faults) > 0 {
		return in, faults
	}
	warnOfRegion(ctx, in)
	if !needsLookup(in) {
		return in, nil
	}
	last := lastValues(req.old)
	if last.given("clusterName") {
		r.lastByURN.Store(req.urn, last)
	} else if remembered, ok := r.lastByURN.Load(req.urn); ok {
		last = remembered.(values[kubeconfigInputs])
	}
	found, err := r.access.lookUp(ctx, in, last, false)
	if faults := faultsIn(err); err == nil || len(faults) > 0 {
		return found, faults
	}
	return withoutAnswer(ctx, in, last, err), nil
}

func (r *kubeconfigResource) Create(ctx context.Context, req applyRequest[kubeconfigInputs]) (string, values[kubeconfigState], error) {
	state, err := r.apply(ctx, req, values[kubeconfigInputs]{})
	// The ID is the resource's own name: any input could be a secret, and an ID cannot be one.
	return cmp.Or(req.name, "kubeconfig"), state, err
}

func (r *kubeconfigResource) Update(ctx context.Context, old storedKubeconfig, req applyRequest[kubeconfigInputs]) (values[kubeconfigState], error) {
	return r.apply(ctx, req, lastValues(old))
}

func (*kubeconfigResource) Read(_ context.Context, old storedKubeconfig) (storedKubeconfig, error) {
	return old, nil
}

func (*kubeconfigResource) Delete(context.Context, storedKubeconfig) error {
	return nil
}

func (r *kubeconfigResource) apply(ctx context.Context, req applyRequest[kubeconfigInputs], last values[kubeconfigInputs]) (state values[kubeconfigState], err error) {
	in, faults := r.access.settle(req.inputs)
	if len(faults) > 0 {
		return state, invalid(faults)
	}
	in = keepLast(in, last)
	lookedUpLate := needsLookup(in) && !req.preview
	if lookedUpLate {
		if in, err = r.access.lookUp(ctx, in, last, true); err != nil {
			return state, err
		}
	}
	outputs, err := render(in)
	if err != nil {
		return state, err
	}
	state = decode[kubeconfigState](outputs.raw)
	if lookedUpLate {
		for _, name := range fieldNames[lateLookup]() {
			if in.given(name) {
				state = state.with(name, in.raw.Get(name))
			}
		}
	}
	if !state.unknown("exec") {
		warnOfMissingProgram(ctx, in.V.Login, state.V.Exec.Command)
	}
	if in.V.WaitUntilReady && !req.preview {
		err = waitUntilReady(ctx, in.V.Config(), cmp.Or(req.timeout, defaultReadyTimeout))
	}
	return state, err
}

func waitUntilReady(ctx context.Context, config kubeconfig.Config, timeout time.Duration) error {
	defer showStatus(ctx, "")
	if err := doctor.Wait(ctx, config, time.After(timeout), func(line string) { showStatus(ctx, line) }); err != nil {
		return fmt.Errorf("waitUntilReady: %w", err)
	}
	return nil
}

func warnOfMissingProgram(ctx context.Context, login authenticator.Login, program string) {
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	var others string
	for _, other := range authenticator.Authenticators() {
		if other != cmp.Or(login.Authenticator, authenticator.AWSCLI) {
			others += fmt.Sprintf("\n  authenticator: %q runs %s", other, other.Program())
		}
	}
	warn(ctx, "this kubeconfig runs %q, which is not on this machine, so signing in from here will fail. "+
		"Install it, or choose another authenticator:%s", program, others)
}
