package child

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"
)

var errTooMuchOutput = errors.New("it printed over 1 MiB")

// RunAttached runs a program that may ask a person something, on stdin or on our terminal, and returns its stdout.
// stdin and stderr may be nil. The program ends when ctx does, when it prints too much and, on Linux, when we are
// killed. A child that it leaves behind on purpose lives on.
func RunAttached(ctx context.Context, words, env []string, stdin io.Reader, stderr io.Writer) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout := capped{onOverflow: func() { cancel(errTooMuchOutput) }}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, stdin, &stdout, stderr
	if stdin == nil && stderr != nil {
		// With no person to talk to it gets a pipe, so that what it leaves behind cannot hold our caller's open.
		cmd.Stderr = io.MultiWriter(stderr)
	}
	attach(cmd)
	// Linux takes the thread that started a program for its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := run(ctx, cmd)
	if errors.Is(context.Cause(ctx), errTooMuchOutput) {
		return nil, errTooMuchOutput
	}
	return stdout.kept, err
}
