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
