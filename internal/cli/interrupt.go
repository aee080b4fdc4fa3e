package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

// cancelOnSignal makes Ctrl-C, SIGTERM and the loss of the terminal cancel ctx, so that a command can release its locks
// and end its children. A second Ctrl-C or SIGTERM kills the process.
//
// Under a Kubernetes client, the end of that client cancels ctx too. A kubectl that is killed sends its plugin no signal.
func cancelOnSignal(ctx context.Context, cancel context.CancelFunc) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(caught, syscall.SIGHUP)
	}
	if os.Getenv(authenticator.ExecInfoVariable) != "" {
		go func() {
			if terminal.WaitForCallerToLeave(ctx) {
				cancel()
			}
		}()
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
