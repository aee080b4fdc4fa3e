package privatefile

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the lock file at path, which it makes if need be and never removes. The system releases it if its holder
// dies. Work goes on without it when it cannot be had, so unlock is always safe to call; heldByAnother reports that
// the wait ran out.
func Lock(ctx context.Context, path string, wait time.Duration) (unlock func(), heldByAnother bool) {
	if file, err := Open(path); err == nil { // A failure shows in the next step.
		_ = file.Close()
	}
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
