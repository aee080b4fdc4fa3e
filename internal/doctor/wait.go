package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// patient is for a deployment, which nobody is watching and a false alarm would stop.
var patient = Options{Timeout: 20 * time.Second}

const (
	firstPause, longestPause = 500 * time.Millisecond, 10 * time.Second
	// diagnosisTimeout is how long Wait may go on past its deadline, to say why it failed.
	diagnosisTimeout = 20 * time.Second
)

// Wait returns once the API server authenticates the config's current context, signing in as
// kubectl would. After each failed try it calls status with one line.
//
// Once timeUp fires, the error holds the last cause and the diagnosis, and its hint the fix. A fault that waiting
// cannot mend, such as a missing program or an ended login, ends the wait at once. If ctx is cancelled, the error wraps
// context.Canceled.
func Wait(ctx context.Context, config kubeconfig.Config, timeUp <-chan time.Time, status func(string)) error {
	// The diagnosis comes after the time is up, but must still stop with ctx.
	trying, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-timeUp:
			stop()
		case <-trying.Done():
		}
	}()

	started := time.Now()
	var cause string
	for pause := firstPause; trying.Err() == nil; pause = min(2*pause, longestPause) {
		// Each try signs in afresh, since the credentials may be among the things that are not ready.
		e := newResourceExam(trying, patient, config)
		err := e.open()
		if err == nil {
			err = cmp.Or(e.server.AddressFault, e.server.TrustFault)
		}
		if err != nil {
			return diagnose(ctx, config, "the kubeconfig cannot be used")
		}
		if _, err = e.kubernetesUser(); err == nil {
			return nil
		}
		if needsAPerson(err) {
			e.ctx = ctx
			return e.signInError()
		}
		// A try that the deadline cut off says less than the fault before it.
		if cause == "" || trying.Err() == nil {
			cause = e.describeTry(err)
		}
		if trying.Err() == nil {
			status(fmt.Sprintf("waiting for the API server (%s): %s", time.Since(started).Round(time.Second), cause))
		}
		select {
		case <-trying.Done():
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("stopped waiting for the API server: %w", ctx.Err())
	}
	return diagnose(ctx, config, fmt.Sprintf("timed out after %s waiting for the API server to accept the kubeconfig: %s",
		time.Since(started).Round(time.Second), cmp.Or(cause, "there was no time for a try")))
}

// needsAPerson reports whether running the exec block again cannot help. A denied role is no such case, since its
// trust policy may still be applying.
func needsAPerson(err error) bool {
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	switch complaintOf(err) {
	case wrongUsage, noRegion, noCredentials, needsMFA, consoleLoginEnded, ssoLoginEnded:
		return true
	default:
		return failed && failure.Fault != apiserver.Exited && failure.Fault != apiserver.TimedOut
	}
}

func (e *exam) describeTry(err error) string {
	if failure, ok := errors.AsType[*apiserver.PluginError](err); ok {
		return e.showLine(e.describeFailure(failure))
	}
	if unreached, ok := errors.AsType[*apiserver.ReachError](err); ok && unreached.Timeout() {
		return e.showLine(e.route() + " gave no answer")
	}
	return e.showLine(err.Error())
}

// diagnose returns an error that says what happened, then each fault that the checks find.
func diagnose(ctx context.Context, config kubeconfig.Config, happened string) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	e := newResourceExam(ctx, Options{}, config)
	lines, fixes := []string{happened}, []string(nil)
	for _, check := range e.run(e.clusterSteps()).Checks {
		if check.Status == Fail || check.Status == Warn {
			lines = append(lines, check.ID+": "+check.Detail)
			fixes = append(fixes, check.Fix)
		}
	}
	if len(fixes) == 0 {
		return problem.New(happened, "a last check found no fault, so run the update again, with a longer customTimeouts if need be")
	}
	return problem.New(strings.Join(lines, "\n"), strings.Join(fixes, "\n"))
}
