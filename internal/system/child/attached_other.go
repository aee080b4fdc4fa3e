//go:build unix && !linux

package child

import "os/exec"

// attach has nothing to add: cancelling kills the program, and the terminal's Ctrl-C reaches its descendants.
func attach(*exec.Cmd) {}
