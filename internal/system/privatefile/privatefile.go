// Package privatefile writes and locks files that hold secrets and that a user's processes share.
package privatefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Write replaces the file by renaming, so a reader finds the old content or the new. Only the owner can read it, or
// enter any folder made for it. It does not sync: a session lost in a crash can be had again.
func Write(path string, data []byte) error {
	draft, err := Draft(path, data)
	if err != nil {
		return err
	}
	// Nothing cancels this: the data may be the only copy of a new refresh token.
	if err = Rename(context.Background(), draft, path); err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// Draft writes a new owner-only file beside path, and returns its name. The caller renames or removes it.
func Draft(path string, data []byte) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// Lock takes the lock file at path, which it makes if need be and never removes. The system releases it if its holder
// dies. Work goes on without it when it cannot be had, so unlock is always safe to call; heldByAnother reports that
// the wait ran out.
func Lock(ctx context.Context, path string, wait time.Duration) (unlock func(), heldByAnother bool) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // A failure shows in the next step.
	lock := flock.New(path, flock.SetPermissions(0o600))
	release := func() { _ = lock.Close() }
	if locked, err := lock.TryLock(); locked || err != nil {
		return release, false
	}
	// The wait is the system's, since hundreds of processes that poll would starve the holder.
	locked, gaveUp := make(chan struct{}), make(chan struct{})
	go func() {
		_ = lock.Lock()
		select {
		case locked <- struct{}{}:
		case <-gaveUp:
			release()
		}
	}()
	defer close(gaveUp)
	select {
	case <-locked:
		return release, false
	case <-ctx.Done():
		return func() {}, errors.Is(ctx.Err(), context.DeadlineExceeded)
	case <-time.After(wait):
		return func() {}, true
	}
}
