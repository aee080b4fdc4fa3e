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
	return runAttached(ctx, func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, words[0], words[1:]...) }, env, stdin, stderr)
}

// RunAttachedInShell is RunAttached for a command line, which sh reads or, on Windows, cmd.exe.
func RunAttachedInShell(ctx context.Context, line string, env []string, stdin io.Reader, stderr io.Writer) ([]byte, error) {
	return runAttached(ctx, func(ctx context.Context) *exec.Cmd { return shellCommand(ctx, line) }, env, stdin, stderr)
}

func runAttached(ctx context.Context, command func(context.Context) *exec.Cmd, env []string, stdin io.Reader, stderr io.Writer) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout := capped{onOverflow: func() { cancel(errTooMuchOutput) }}
	cmd := command(ctx)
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
