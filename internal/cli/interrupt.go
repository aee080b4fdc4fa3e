package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// safeToKill annotates a command that has nothing to clean up until it first waits for something.
const safeToKill = "safe-to-kill"

// withInterrupt returns a context that Ctrl-C or SIGTERM cancels. Signals are caught only from the first call of
// Done, because setting that up takes longer than signing a token.
func withInterrupt(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	return interruptible{ctx, sync.OnceFunc(func() {
		caught, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(caught, func() {
			release()
			cancel()
		})
	})}, cancel
}

type interruptible struct {
	context.Context
	catchSignals func()
}

func (i interruptible) Done() <-chan struct{} {
	i.catchSignals()
	return i.Context.Done()
}
