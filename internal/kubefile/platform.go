package kubefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// What Windows needs here takes the system's name as an argument, so that it can be tested anywhere.

// Home returns the home folder as kubectl finds it.
func Home() (string, error) {
	if home := homeOn(runtime.GOOS); home != "" {
		return home, nil
	}
	return "", problem.New("HOME is not set", "set it, or give the kubeconfig's full path")
}

func homeOn(system string) string {
	home, profile, drive := os.Getenv("HOME"), os.Getenv("USERPROFILE"), ""
	if system != "windows" {
		return home
	}
	if letter, path := os.Getenv("HOMEDRIVE"), os.Getenv("HOMEPATH"); letter != "" && path != "" {
		drive = letter + path
	}
	// Windows has three candidates. One with a kubeconfig wins; the others are ranked in another order.
	for _, folder := range []string{home, drive, profile} {
		if _, err := os.Stat(filepath.Join(folder, ".kube", "config")); folder != "" && err == nil {
			return folder
		}
	}
	return slices.MaxFunc([]string{home, profile, drive}, func(a, b string) int { return fitnessAsHome(a) - fitnessAsHome(b) })
}

func fitnessAsHome(folder string) int {
	const unset, missing, readOnly, writable = 0, 1, 2, 3
	switch info, err := os.Stat(folder); {
	case folder == "":
		return unset
	case err != nil:
		return missing
	case !info.IsDir() || info.Mode()&0o200 == 0:
		return readOnly
	}
	return writable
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
