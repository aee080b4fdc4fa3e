package awscall

import (
	"context"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// patience is how long a run goes on with no answer to any of its calls. It outlasts one call's deadline.
const patience = 40 * time.Second

// Run is many calls that stop together once none of them gets an answer.
type Run struct {
	ctx   context.Context
	timer *time.Timer
}

// NewRun starts a run. The caller calls stop when it is over.
func NewRun(ctx context.Context) (run Run, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() { cancel(problem.WithHint(ErrGaveUp, "try again shortly, and check the network")) })
	return Run{ctx, timer}, func() { timer.Stop(); cancel(nil) }
}

// Do makes one of the run's calls, unless the run has stopped. It is safe for concurrent use.
func (r Run) Do(call func(context.Context) error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	err := call(r.ctx)
	switch {
	case err == nil || Refused(err):
		r.timer.Reset(patience)
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	}
	return err
}
