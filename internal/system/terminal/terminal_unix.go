//go:build unix

package terminal

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Open opens this process's terminal, for reading and for writing. It fails if there is none, or with ErrBackground.
func Open() (in, out *os.File, err error) {
	// Go's poller would make the file non-blocking, which the programs that we pass it to do not expect.
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	tty := os.NewFile(uintptr(fd), "/dev/tty")
	if foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err != nil || foreground != syscall.Getpgrp() {
		return nil, nil, errors.Join(ErrBackground, err, tty.Close())
	}
	return tty, tty, nil
}

func sameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// watchCaller asks whether stdout has lost its reader. Unlike the parent process, that also shows through a script.
func watchCaller() (hasLeft func() bool, release func()) {
	return func() bool {
		stdout := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}}
		_, err := unix.Poll(stdout, 0)
		return err == nil && stdout[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	}, func() {}
}
