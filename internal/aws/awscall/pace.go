package awscall

import (
	"context"
	"slices"
	"sync"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"golang.org/x/time/rate"
)

// These are in calls a second.
const (
	// firstPace is a guess at what the SSO portal allows. AWS publishes no figure.
	firstPace   = 20
	slowestPace = 5
	// paceGain is added for each answer, which raises the pace by a tenth each second.
	paceGain = 0.1
)

type pacesKey struct{}

// WithPace makes all calls under ctx to one service in one region share a pace. They go at full speed until AWS
// throttles one. From then on they take turns, retries included, at about the rate at which AWS answers.
func WithPace(ctx context.Context) context.Context {
	if ctx.Value(pacesKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, pacesKey{}, new(sync.Map))
}

// pace is the rate of calls to one service in one region. A nil pace never waits.
type pace struct {
	// turn lets one call at a time reserve from the limiter, so that a change of rate applies to all that wait.
	turn    chan struct{}
	limiter *rate.Limiter

	mu sync.Mutex
	// answers has the time of each answer in the last second.
	answers []time.Time
	slowed  time.Time
}

// paceOf returns the pace for the call that the SDK is making under ctx.
func paceOf(ctx context.Context) *pace {
	paces, ok := ctx.Value(pacesKey{}).(*sync.Map)
	if !ok {
		return nil
	}
	key := [2]string{awsmiddleware.GetServiceID(ctx), awsmiddleware.GetRegion(ctx)}
	p, _ := paces.LoadOrStore(key, &pace{turn: make(chan struct{}, 1), limiter: rate.NewLimiter(rate.Inf, 1)})
	return p.(*pace)
}

func (p *pace) wait(ctx context.Context) error {
	if p == nil {
		return nil
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.limiter.Wait(ctx) != nil { // It fails early if the turn would come after the deadline.
		<-ctx.Done()
	}
	return ctx.Err()
}

// learn adapts the pace to the result of an attempt. Only a call's first attempt can slow it, so that one account that
// is always throttled does not hold back the others.
func (p *pace) learn(err error, isFirstAttempt bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now, limit := time.Now(), p.limiter.Limit()
	firstRecent, _ := slices.BinarySearchFunc(p.answers, now.Add(-time.Second), time.Time.Compare)
	p.answers = p.answers[firstRecent:]
	switch answered := rate.Limit(len(p.answers)); {
	case isAnswer(err):
		if p.answers = append(p.answers, now); limit != rate.Inf {
			p.limiter.SetLimit(limit + paceGain)
		}
	case !throttled(err) || !isFirstAttempt || now.Sub(p.slowed) < time.Second:
	case limit == rate.Inf:
		p.slowed = now
		p.limiter.SetLimit(max(answered, firstPace))
	default:
		p.slowed = now
		p.limiter.SetLimit(max(min(answered, limit), limit/2, slowestPace))
	}
}

// isAnswer reports whether AWS dealt with a call, be it with a yes or a no.
func isAnswer(err error) bool { return err == nil || Refused(err) }
