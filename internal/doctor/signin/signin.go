// Package signin serves the Kubeconfig resource's checkSignIn and waitUntilReady. It signs in as kubectl would, and
// explains a failure with doctor's checks. Nobody is prompted, and no browser is opened.
package signin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// patient is for a deployment, which nobody is watching and a false alarm would stop.
var patient = probe.Options{Timeout: 20 * time.Second}

// Verify runs the exec block of the config's current context, with no terminal, and has STS judge its token, since
// signing one asks nobody. It passes only if STS accepts the token. Otherwise the error says why, and its hint what to
// do. The cluster entry may be empty, as no API server is asked. If ctx ends first, the error wraps ctx's.
func Verify(ctx context.Context, config kubeconfig.Config) error {
	const tries = 3 // STS may be busy.
	p := probe.ForResource(ctx, patient, config)
	if err := p.Open(); err != nil {
		return problem.New(p.ShowLine(err.Error()), "check the Kubeconfig's inputs")
	}
	if _, err := p.Credential(); err != nil {
		return explainNoToken(ctx, p)
	}
	_, err := p.AskSTS()
	for try := 1; try < tries && probe.Unanswered(err) && !errors.Is(err, context.DeadlineExceeded); try++ {
		sleep(ctx, firstPause<<try)
		_, err = p.AskSTS()
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("stopped signing in: %w", ctx.Err())
	}
	check := doctor.ExplainSTS(p, err)
	return problem.New("the kubeconfig cannot sign in: "+check.Detail, check.Fix)
}

// explainNoToken says why the exec block gave no token, and does not run it again.
func explainNoToken(ctx context.Context, p *probe.Probe) error {
	if check, failed := doctor.CheckToken(ctx, p).First(doctor.Fail); failed {
		return problem.New("the kubeconfig cannot sign in: "+check.ID+": "+check.Detail, check.Fix)
	}
	return fmt.Errorf("stopped signing in: %w", ctx.Err())
}
