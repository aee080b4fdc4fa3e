package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	// attemptTimeout bounds one run of the exec block, and one request.
	attemptTimeout = 30 * time.Second
	// diagnosisTimeout is how long Wait may go on past its deadline, to say why it failed.
	diagnosisTimeout = 20 * time.Second
)

// Wait returns once the API server authenticates the config's current context, signing in as
// kubectl would. After each failed try it calls status with one line.
//
// Once timeUp fires, the error holds the last cause and the diagnosis, and its hint the fix.
// A fault that waiting cannot mend, such as a missing program, ends the wait at once. If ctx is
// cancelled, the error wraps context.Canceled.
func Wait(ctx context.Context, config kubeconfig.Config, timeUp <-chan time.Time, status func(string)) error {
	load := func() ([]file, error) { return []file{{config: config}}, nil }
	e := newExam(ctx, Options{}, load)
	if err := e.open(); err != nil {
		return errors.New(e.redact.clean(err.Error()))
	}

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
	for backoff := (eksapi.Backoff{First: 500 * time.Millisecond, Most: 10 * time.Second}); ; {
		err := e.try(trying)
		if err == nil {
			return nil
		}
		// A try that the deadline cut off says less than the fault before it.
		if cause == "" || trying.Err() == nil {
			cause = e.cause(err)
		}
		if failure, ok := errors.AsType[*apiserver.PluginError](err); ok && (failure.Fault == apiserver.NotRunnable || failure.Fault == apiserver.WrongVersion || complaintOf(err).needsAPerson()) {
			return diagnose(ctx, load, "the kubeconfig cannot sign in: "+cause)
		}
		if trying.Err() == nil {
			status(fmt.Sprintf("waiting for the API server (%s): %s", time.Since(started).Round(time.Second), cause))
		}
		if backoff.Sleep(trying) != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("stopped waiting for the API server: %w", ctx.Err())
	}
	return diagnose(ctx, load,
		fmt.Sprintf("timed out after %s waiting for the API server to accept the kubeconfig: %s", time.Since(started).Round(time.Second), cause))
}

// try signs in afresh, since the credentials may be among the things that are not ready.
func (e *exam) try(ctx context.Context) error {
	credential := e.static
	if e.block != nil {
		limited, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		var err error
		if credential, err = e.server.RunPlugin(limited, *e.block, os.Environ()); err != nil {
			return err
		}
	}
	limited, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	_, err := e.server.WhoAmI(limited, credential)
	return err
}

// cause words a failed try as one line with no secret in it.
func (e *exam) cause(err error) string {
	text := err.Error()
	if failure, ok := errors.AsType[*apiserver.PluginError](err); ok {
		text = e.told(failure)
	} else if unreached, ok := errors.AsType[*apiserver.ReachError](err); ok && unreached.Timeout() {
		text = e.route() + " gave no answer"
	}
	return oneLine(e.redact.clean(text))
}

// diagnose returns an error that says what happened, then each fault that the checks find.
func diagnose(ctx context.Context, load func() ([]file, error), happened string) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	e := newExam(ctx, Options{}, load)
	lines, fixes := []string{happened}, []string(nil)
	for _, check := range e.run(e.path()).Checks {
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
