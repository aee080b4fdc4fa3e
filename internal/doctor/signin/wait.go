package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const firstPause, longestPause = 500 * time.Millisecond, 10 * time.Second

// WaitUntilReady returns once the API server authenticates the config's current context, signing in as kubectl would.
// After each failed try it calls status with one line. An identity that may do nothing yet is given up to a minute
// more, and then gets a warning for the caller to print.
//
// Once timeUp fires, the error holds the last cause, who signed and the diagnosis, and its hint the fix. A fault that
// waiting cannot mend, such as a missing program or an ended login, ends the wait at once. If ctx is cancelled, the
// error wraps context.Canceled.
func WaitUntilReady(ctx context.Context, config kubeconfig.Config, timeUp <-chan time.Time, status func(string)) (warning string, err error) {
	return (&waiter{config: config, options: patient, status: status}).wait(ctx, timeUp)
}

// WaitForMove is the wait that nobody asked for, before workloads move to a new cluster. It is WaitUntilReady for as long
// as the cluster answers and refuses us. If this machine cannot reach the cluster or get a token, it returns a warning
// within seconds, since a stack with no cluster behind it must still deploy.
func WaitForMove(ctx context.Context, config kubeconfig.Config, timeUp <-chan time.Time, status func(string)) (warning string, err error) {
	brisk := probe.Options{Timeout: 5 * time.Second, ProgramTime: 12 * time.Second}
	return (&waiter{config: config, options: brisk, status: status, onlyWhileRefused: true}).wait(ctx, timeUp)
}

type waiter struct {
	config           kubeconfig.Config
	options          probe.Options
	status           func(string)
	onlyWhileRefused bool
}

func (w *waiter) wait(ctx context.Context, timeUp <-chan time.Time) (warning string, err error) {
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
	signedIn, warning, err := w.awaitSignIn(ctx, trying)
	if signedIn != nil {
		warning = w.awaitPermission(trying, signedIn)
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("stopped waiting for the API server: %w", ctx.Err())
	}
	return warning, err
}

// awaitSignIn tries until trying ends. It returns one of the probe that signed in, a warning, and an error.
func (w *waiter) awaitSignIn(ctx, trying context.Context) (signedIn *probe.Probe, warning string, err error) {
	// A cluster that has refused us is there, so one dropped connection or throttled call does not end the wait.
	const missesAfterARefusal = 2
	started, missesLeft := time.Now(), 0
	var cause string
	for pause := firstPause; trying.Err() == nil; pause = min(2*pause, longestPause) {
		// Each try signs in afresh, since the credentials may be among the things that are not ready.
		p, unusable := w.open(trying)
		err := unusable
		if err == nil && w.onlyWhileRefused {
			_, err = p.Greeting() // With no cluster there, the token program need not run.
		}
		if err == nil {
			_, err = p.KubernetesUser()
		}
		if err == nil {
			return p, "", nil
		}
		// A try that the deadline cut off says less than the fault before it.
		if cause == "" || trying.Err() == nil {
			cause = describeTry(p, err)
		}
		switch missed := unusable != nil || !isRefusal(err); {
		case !missed:
			missesLeft = missesAfterARefusal
		case w.onlyWhileRefused && missesLeft == 0:
			return nil, notWaited(err, cause), nil
		case w.onlyWhileRefused:
			missesLeft, pause = missesLeft-1, firstPause
		case unusable != nil:
			return nil, "", diagnose(ctx, w.config, "the kubeconfig cannot be used")
		case needsAPerson(err):
			return nil, "", explainNoToken(ctx, p)
		}
		if trying.Err() == nil {
			w.status(fmt.Sprintf("waiting for the API server (%s): %s", since(started), cause))
		}
		sleep(trying, pause)
	}
	return nil, "", diagnose(ctx, w.config, fmt.Sprintf("timed out after %s waiting for the API server to accept the kubeconfig: %s",
		since(started), cmp.Or(cause, "there was no time for a try")))
}

// open returns a new probe, and whatever keeps kubectl from making a request with the entries.
func (w *waiter) open(ctx context.Context) (*probe.Probe, error) {
	p := probe.ForResource(ctx, w.options, w.config)
	if err := p.Open(); err != nil {
		return p, err
	}
	return p, cmp.Or(p.Server.AddressFault, p.Server.TrustFault)
}

// isRefusal reports whether a failure to sign in is the API server's own answer to a token.
func isRefusal(err error) bool {
	_, noToken := errors.AsType[*apiserver.PluginError](err)
	_, unreached := errors.AsType[*apiserver.ReachError](err)
	return !noToken && !unreached && !errors.Is(err, apiserver.ErrNotKubernetes)
}

func notWaited(err error, cause string) string {
	lack := "reach the new cluster"
	if _, noToken := errors.AsType[*apiserver.PluginError](err); noToken {
		lack = "get a token for the new cluster"
	}
	return fmt.Sprintf("this machine cannot %s, so the update goes on without waiting for it: %s. "+
		"If workloads then fail to move, a second update can report success with nothing moved, so run that one with --refresh. "+
		"Set waitUntilReady to true to wait in any case, or to false never to wait", lack, cause)
}

// needsAPerson reports whether running the exec block again cannot help. A denied role is no such case, since its
// trust policy may still be applying.
func needsAPerson(err error) bool {
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	switch probe.CauseOf(err) {
	case problem.WrongUsage, problem.NoRegion, problem.NoCredentials, problem.NeedsMFA, problem.ConsoleLoginEnded, problem.SSOLoginEnded:
		return true
	default:
		return failed && failure.Fault != apiserver.Exited && failure.Fault != apiserver.TimedOut
	}
}

func describeTry(p *probe.Probe, err error) string {
	if failure, ok := errors.AsType[*apiserver.PluginError](err); ok {
		return p.ShowLine(p.DescribeFailure(failure))
	}
	if unreached, ok := errors.AsType[*apiserver.ReachError](err); ok && unreached.Timeout() {
		return p.ShowLine(p.Route() + " gave no answer")
	}
	return p.ShowLine(err.Error())
}

// sleep pauses for between half of longest and all of it, so that many resources do not try at once.
func sleep(ctx context.Context, longest time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(longest/2 + rand.N(longest/2)):
	}
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Second) }
