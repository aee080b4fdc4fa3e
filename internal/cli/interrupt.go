package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// CatchSignals returns the context for a process that runs Main. Ctrl-C, SIGTERM and the loss of the terminal cancel
// it, so that the command can release its locks and end its children. A second Ctrl-C or SIGTERM kills the process.
func CatchSignals() context.Context {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(caught, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-caught
		// SIGHUP stays caught: both the kernel and the shell send one when a terminal closes.
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		cancel()
	}()
	return ctx
}
