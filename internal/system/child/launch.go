package child

import (
	"context"
	"os/exec"
)

// Launch starts a program that may outlive us, such as a browser, away from our terminal and streams. It is never
// killed. If it ends while we still run, exited gets the result.
func Launch(program string, args ...string) (exited <-chan error, err error) {
	cmd := exec.CommandContext(context.Background(), program, args...)
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- cmd.Wait() }()
	return result, nil
}
