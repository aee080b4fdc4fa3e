package child

import (
	"context"
	"os/exec"
)

// Start runs a program that may outlive us, such as a browser, away from our terminal and streams.
func Start(program string, args ...string) error {
	cmd := exec.CommandContext(context.Background(), program, args...)
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
