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
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// This file goes once the provider calls package signin.

// patient is for a deployment, which nobody is watching and a false alarm would stop.
var patient = probe.Options{Timeout: 20 * time.Second}

// SignIn runs the exec block of the config's current context once, with no terminal. If that gives no token, the error
// says why and its hint what to do. The cluster entry may be empty, as no API server is asked. If ctx ends first, the
// error wraps ctx's.
func SignIn(ctx context.Context, config kubeconfig.Config) error {
	p := probe.ForResource(ctx, patient, config)
	if err := p.Open(); err != nil {
		return problem.New(p.ShowLine(err.Error()), "check the Kubeconfig's inputs")
	}
	if _, err := p.Credential(); err == nil {
		return nil
	}
	return explainNoToken(ctx, p)
}

// explainNoToken says why the exec block gave no token, and does not run it again.
func explainNoToken(ctx context.Context, p *probe.Probe) error {
	if check, failed := CheckToken(ctx, p).First(Fail); failed {
		return problem.New("the kubeconfig cannot sign in: "+check.ID+": "+check.Detail, check.Fix)
	}
	return fmt.Errorf("stopped signing in: %w", ctx.Err())
}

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
		p := probe.ForResource(trying, patient, config)
		err := p.Open()
		if err == nil {
			err = cmp.Or(p.Server.AddressFault, p.Server.TrustFault)
		}
		if err != nil {
			return diagnose(ctx, config, "the kubeconfig cannot be used")
		}
		if _, err = p.KubernetesUser(); err == nil {
			return nil
		}
		if needsAPerson(err) {
			return explainNoToken(ctx, p)
		}
		// A try that the deadline cut off says less than the fault before it.
		if cause == "" || trying.Err() == nil {
			cause = describeTry(p, err)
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

// diagnose returns an error that says what happened, then each fault that the checks find.
func diagnose(ctx context.Context, config kubeconfig.Config, happened string) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	p := probe.ForResource(ctx, probe.Options{}, config)
	lines, fixes := []string{happened}, []string(nil)
	for _, check := range CheckCluster(ctx, p).Checks {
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
