package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/signin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const defaultReadyTimeout = 10 * time.Minute

// checkSignIn runs the exec block, if the inputs ask for that and all that goes into the block is known. It runs even
// if the look-up failed, since an ended login is a likely cause of that.
func (r *kubeconfigResource) checkSignIn(ctx context.Context, in values[kubeconfigInputs]) (faults problem.Fields) {
	if !in.V.CheckSignIn || in.V.Region == "" || in.unknown(execInputs()...) {
		return nil
	}
	if err := r.signIn(ctx, in.V.Config()); err != nil {
		faults.Add("checkSignIn", "found that "+err.Error(), problem.Hint(err))
	}
	return faults
}

// signIn runs the exec block of one of our kubeconfigs, once for each distinct block.
func (r *kubeconfigResource) signIn(ctx context.Context, config kubeconfig.Config) error {
	block, err := json.Marshal(config.Users[0].User.Exec)
	if err != nil {
		return err
	}
	_, err = r.signIns.Do(ctx, string(block), func() (struct{}, error) { return struct{}{}, signin.Verify(ctx, config) })
	return err
}

// waitForCluster waits until the API server accepts the kubeconfig, if waitUntilReady asks for that or the endpoint is new.
func waitForCluster(ctx context.Context, in values[kubeconfigInputs], checked resolvedValues, timeout time.Duration) error {
	wait, reason := signin.WaitForMove, "the endpoint is new"
	switch {
	case in.V.WaitUntilReady && checked.Postponed: // The kept entry may no longer work, and only the next update can mend it.
		reason = "waitUntilReady"
	case in.V.WaitUntilReady:
		wait, reason = signin.WaitUntilReady, "waitUntilReady"
	case in.given("waitUntilReady") || !checked.Moved:
		return nil
	}
	defer showStatus(ctx, "")
	warning, err := wait(ctx, in.V.Config(), time.After(timeout), func(line string) { showStatus(ctx, line) })
	if err != nil {
		return fmt.Errorf("%s: %w", reason, err)
	}
	if warning != "" {
		warn(ctx, "%s", warning)
	}
	return nil
}

// warnOfMissingProgram warns once for each program, however many kubeconfigs run it.
func (r *kubeconfigResource) warnOfMissingProgram(ctx context.Context, login authenticator.Login, program string) {
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if _, warned := r.missingPrograms.LoadOrStore(program, true); warned {
		return
	}
	var others string
	for _, other := range authenticator.Authenticators() {
		if other != login.Authenticator.OrDefault() {
			others += fmt.Sprintf("\n  authenticator: %q runs %s", other, other.Program())
		}
	}
	warn(ctx, "this kubeconfig runs %q, which is not on this machine, so signing in from here will fail. "+
		"Install it, or choose another authenticator:%s", program, others)
}
