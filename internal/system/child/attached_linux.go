package child

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// attach leaves the program in our process group, as only that may use the terminal. So its descendants are found by
// their parents.
func attach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return killTree(cmd.Process.Pid) }
}

func killTree(pid int) error {
	// A stopped process starts no more children, and reaps none whose id could then be reused.
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(word); err == nil && child > 1 {
				_ = killTree(child)
			}
		}
	}
	return syscall.Kill(pid, syscall.SIGKILL)
}
