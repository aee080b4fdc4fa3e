package privatefile

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
)

// Rename is os.Rename that waits for readers of the old file, where they block it.
func Rename(ctx context.Context, from, to string) error {
	return outlastReaders(ctx, runtime.GOOS, readerPatience, func() error { return os.Rename(from, to) })
}

// Windows refuses to rename over a file that is open, with one of these.
const (
	windowsAccessDenied     = syscall.Errno(5)
	windowsSharingViolation = syscall.Errno(32)
)

// readerPatience is far longer than kubectl or a virus scanner keeps a file open.
const readerPatience = 5 * time.Second

// outlastReaders repeats a rename for as long as a reader blocks it, up to limit.
func outlastReaders(ctx context.Context, system string, limit time.Duration, rename func() error) error {
	for start := time.Now(); ; {
		err := rename()
		blocked := system == "windows" && (errors.Is(err, windowsAccessDenied) || errors.Is(err, windowsSharingViolation))
		if !blocked || time.Since(start) > limit {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
