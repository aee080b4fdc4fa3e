//go:build unix

package child

import (
	"context"
	"os/exec"
	"syscall"
)

// isolate gives the program a session of its own. One signal then reaches all its descendants, and a
// prompt on /dev/tty fails at once where it would otherwise hang.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

func shellCommand(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", line)
}
