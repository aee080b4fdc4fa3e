package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// cancelOnSignal makes Ctrl-C, SIGTERM and the loss of the terminal cancel ctx, so that a command can release its locks
// and end its children. A second Ctrl-C or SIGTERM kills the process.
func cancelOnSignal(ctx context.Context, cancel context.CancelFunc) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(caught, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-ctx.Done():
			signal.Stop(caught)
		case <-caught:
			// SIGHUP stays caught: both the kernel and the shell send one when a terminal closes.
			signal.Reset(os.Interrupt, syscall.SIGTERM)
			cancel()
		}
	}()
}
