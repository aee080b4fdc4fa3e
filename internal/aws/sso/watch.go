package sso

import (
	"context"
	"sync"
	"time"
)

// pollInterval is how often a process that waits for a person looks at what other processes have written.
const pollInterval = 200 * time.Millisecond

// poll calls look again and again, until ctx ends or stop is called. No call is under way once stop has returned.
func poll(ctx context.Context, look func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var looking sync.WaitGroup
	looking.Go(func() {
		for sleep(ctx, pollInterval) == nil {
			look()
		}
	})
	return func() { cancel(); looking.Wait() }
}

// hasStored reports whether the file holds a login to this portal that isNew accepts.
func (p Portal) hasStored(isNew func(stored) bool) bool {
	login, err := p.load()
	return err == nil && p.issued(login) && isNew(login)
}

// untilStored returns a context that also ends once hasStored holds, whichever program has logged in.
func (p Portal) untilStored(ctx context.Context, isNew func(stored) bool) (waiting context.Context, stop func()) {
	waiting, cancel := context.WithCancel(ctx)
	stopPolling := poll(waiting, func() {
		if p.hasStored(isNew) {
			cancel()
		}
	})
	return waiting, func() { cancel(); stopPolling() }
}
