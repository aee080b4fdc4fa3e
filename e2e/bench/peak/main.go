//go:build unix

// Command peak runs a program, prints its peak resident memory in bytes, and exits as it did.
//
// Linux counts a parent's memory at the fork toward its child's peak, so the parent has to be as small as this.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stderr = os.Stderr
	if err := command.Run(); command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(127)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Println(peak)
	os.Exit(command.ProcessState.ExitCode())
}
