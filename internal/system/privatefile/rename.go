package privatefile

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// putInPlace renames a draft over path, or else removes it. It waits for readers of the old file, where they block that.
func putInPlace(ctx context.Context, draft, path string) error {
	err := outlastReaders(ctx, runtime.GOOS, readerPatience, func() error { return os.Rename(draft, path) })
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// Windows refuses to rename over a file that is open, with one of these.
const (
	windowsAccessDenied     = syscall.Errno(5)
	windowsSharingViolation = syscall.Errno(32)
)

// CloseReaders is the hint for a file that another program holds open.
const CloseReaders = "close any program that has it open, and try again"

// IsHeldOpen reports whether a file would not open because another program on Windows has it open, and does not share it
// that far. .NET programs share a file that they read only with other readers.
func IsHeldOpen(err error) bool {
	return runtime.GOOS == "windows" && errors.Is(err, windowsSharingViolation)
}

// readerPatience is far longer than kubectl or a virus scanner keeps a file open.
const readerPatience = 5 * time.Second

// outlastReaders repeats a rename for as long as a reader blocks it, up to limit.
func outlastReaders(ctx context.Context, system string, limit time.Duration, rename func() error) error {
	for start := time.Now(); ; {
		err := rename()
		blocked := system == "windows" && (errors.Is(err, windowsAccessDenied) || errors.Is(err, windowsSharingViolation))
		if !blocked {
			return err
		} else if time.Since(start) > limit {
			return problem.WithHint(err, CloseReaders)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
