// Package child runs a program that cannot be trusted to end, to stay quiet or to leave the terminal alone.
package child

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// outputLimit is how much of each stream is kept. The largest honest output, a client certificate, is a few KiB.
const outputLimit = 1 << 20

// Output is what a program wrote. Either stream may hold secrets.
type Output struct {
	Stdout, Stderr []byte
}

// Run runs a program with exactly env, no stdin and no terminal. When ctx ends, the program and its
// descendants are ended and ctx's error is returned, unless it has called AskToFinish and does so in time. The output
// is returned whatever the error.
func Run(ctx context.Context, path string, args, env []string) (Output, error) {
	if ctx.Err() != nil {
		return Output{}, ctx.Err()
	}
	var stdout capped
	var stderr finishWatcher
	running, release := stderr.outlast(ctx)
	defer release()
	cmd := exec.CommandContext(running, path, args...)
	cmd.Env = append([]string{}, env...) // Never nil, which would mean ours.
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	killRest := isolate(cmd)
	defer killRest()
	err := run(ctx, cmd)
	return Output{Stdout: stdout.kept, Stderr: stderr.kept}, err
}

func run(ctx context.Context, cmd *exec.Cmd) error {
	// A daemon that the program started may hold the pipes open for ever.
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	default:
		return err
	}
}

// capped keeps the first outputLimit bytes written to it and drops the rest.
type capped struct {
	kept       []byte
	onOverflow func()
}

func (c *capped) Write(p []byte) (int, error) {
	room := outputLimit - len(c.kept)
	c.kept = append(c.kept, p[:min(len(p), room)]...)
	if len(p) > room && c.onOverflow != nil {
		c.onOverflow()
	}
	return len(p), nil
}
