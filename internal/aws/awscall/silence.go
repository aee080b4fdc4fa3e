package awscall

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	// enoughSilence is the time that unanswered calls must have taken between them. It is more than one call can take,
	// so one cluster that hangs does not cost its account.
	enoughSilence = Deadline * 3 / 2
	// throttlingDiscount is how many throttled calls count as one silent call. In a busy run any call can be unlucky.
	throttlingDiscount = 8
	// lastChance lets the calls that were waiting behind the silent ones get an answer.
	lastChance = 2 * time.Second
)

// watch gives up on one endpoint, or on accounts there, when their calls go unanswered. It counts only calls that
// failed for want of an answer from AWS, so the time that a person takes at a prompt is never silence.
type watch struct {
	mu       sync.Mutex
	endpoint *silence
	accounts map[string]*silence
}

// silence is the record of an endpoint's or an account's calls since its last answer.
type silence struct {
	name   string
	ctx    context.Context
	cancel context.CancelCauseFunc
	// accountsNeeded is how many accounts must go unanswered before giving up. Fewer may have trouble of their own.
	accountsNeeded int

	since      time.Time
	spent      time.Duration
	unanswered map[string]bool
	giveUp     *time.Timer
}

func newSilence(ctx context.Context, name string) *silence {
	s := &silence{name: name, accountsNeeded: 1, unanswered: map[string]bool{}}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	return s
}

func newWatch(ctx context.Context, queue []job) *watch {
	w := &watch{endpoint: newSilence(ctx, queue[0].Endpoint), accounts: map[string]*silence{}}
	for _, j := range queue {
		if w.accounts[j.Account] == nil {
			w.accounts[j.Account] = newSilence(w.endpoint.ctx, j.Account+" at "+j.Endpoint)
		}
	}
	w.endpoint.accountsNeeded = min(concurrentCalls, len(w.accounts))
	if len(w.accounts) == 1 {
		w.accounts[queue[0].Account].name, w.endpoint.accountsNeeded = w.endpoint.name, 2
	}
	return w
}

// do makes one of an account's calls, unless it or the endpoint has been given up.
func (w *watch) do(account string, call func(context.Context) error) error {
	own := w.accounts[account]
	if own.ctx.Err() != nil {
		return context.Cause(own.ctx)
	}
	start := time.Now()
	err := call(own.ctx)
	if !isAnswer(err) && own.ctx.Err() != nil {
		return context.Cause(own.ctx)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range []*silence{w.endpoint, own} {
		if isAnswer(err) {
			s.end()
		} else if isUnanswered(err) {
			s.add(account, start, err)
		}
	}
	return err
}

func isUnanswered(err error) bool { return problem.CauseOf(err) == problem.AWSUnavailable }

func (s *silence) add(account string, start time.Time, err error) {
	if len(s.unanswered) == 0 {
		s.since = start
	}
	s.unanswered[account] = true
	spent := min(time.Since(start), Deadline)
	if throttled(err) {
		spent /= throttlingDiscount
	}
	s.spent += spent
	if s.giveUp != nil || s.spent < enoughSilence || len(s.unanswered) < s.accountsNeeded {
		return
	}
	// The text alone is kept, so that a call that was given up is not taken for one that was just throttled.
	reason := fmt.Errorf("gave up on %s, which stopped answering: %s", s.name, err.Error())
	reason = problem.WithCause(problem.WithHint(reason, "%s", problem.Hint(err)), problem.AWSUnavailable)
	s.giveUp = time.AfterFunc(max(lastChance, Deadline-time.Since(s.since)), func() { s.cancel(reason) })
}

func (s *silence) end() {
	if s.giveUp != nil {
		s.giveUp.Stop()
	}
	s.giveUp, s.spent = nil, 0
	clear(s.unanswered)
}

// explain gives all the unanswered calls of whatever was given up one error, so that it can be reported once.
func (w *watch) explain(account string, err error) error {
	if !isUnanswered(err) {
		return err
	}
	return cmp.Or(context.Cause(w.endpoint.ctx), context.Cause(w.accounts[account].ctx), err)
}

func (w *watch) stop() {
	for _, s := range w.accounts {
		s.end()
	}
	w.endpoint.end()
	w.endpoint.cancel(nil)
}
