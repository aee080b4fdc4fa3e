//go:build unix

package child

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a program gets to end by itself.
const grace = 3 * time.Second

// isolate gives the program a session of its own. One signal then reaches all its descendants, and a prompt on /dev/tty
// fails at once where it would otherwise hang. Cancelling asks them all to end. Call killRest after the wait.
func isolate(cmd *exec.Cmd) (killRest func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cancelled := false
	cmd.Cancel = func() error {
		cancelled, cmd.WaitDelay = true, grace
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	return func() {
		if cancelled {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Most often, none is left.
		}
	}
}

func shellCommand(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", line)
}
