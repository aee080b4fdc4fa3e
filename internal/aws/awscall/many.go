package awscall

import (
	"context"
	"errors"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// patience is how long a run goes on with no answer to any of its calls. It outlasts one call's deadline.
const patience = 40 * time.Second

// ErrGaveUp is the cause for the calls that a Run left unmade or unfinished.
var ErrGaveUp = errors.New("gave up, as AWS had answered no call for 40s")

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

// Paginator is any of the SDK's paginators.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// AllPages gathers a listing. read returns a page's items and the token of the next. Unlike the SDK it fails on a
// token that comes twice, so a listing is never endless and never silently cut short.
func AllPages[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], read func(Page) ([]Item, *string)) ([]Item, error) {
	var all []Item
	for seen := map[string]bool{}; pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		items, next := read(page)
		all = append(all, items...)
		if next == nil {
			break
		}
		if seen[*next] {
			return nil, errors.New("AWS gave the same page twice")
		}
		seen[*next] = true
	}
	return all, nil
}
