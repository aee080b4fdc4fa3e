// Package renew keeps a login alive that is stored in a file and shared by a user's processes.
package renew

import (
	"context"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const (
	// Patience is the longest wait for another process's renewal, and then for our own.
	Patience = 30 * time.Second
	// briefPatience takes its place while the stored login has more than usableMargin left. It is no shorter because
	// a refresh token may work only once, so hanging up on a slow answer can cost the login.
	briefPatience = 5 * time.Second
	usableMargin  = time.Minute
)

// Login says how to keep one stored login, of type T, alive.
type Login[T any] struct {
	// LockPath names the lock that lets one process renew while the rest wait for its result.
	LockPath string
	// Early is how long before its end a login is renewed.
	Early time.Duration
	// Load reads the login and the time at which it ends.
	Load func() (T, time.Time, error)
	// Renew gets the login's successor and stores it.
	Renew func(context.Context, T) (T, error)
}

// Live returns a login that has not ended. If an early renewal fails or is slow, that is the stored one.
func (l Login[T]) Live(ctx context.Context) (T, error) {
	login, firstEnd, err := l.Load()
	if err != nil || time.Until(firstEnd) > l.Early {
		return login, err
	}
	patience := Patience
	if time.Until(firstEnd) > usableMargin {
		patience = briefPatience
	}
	unlock, heldByAnother := privatefile.Lock(ctx, l.LockPath, patience)
	defer unlock()
	login, end, err := l.Load()
	if err != nil || time.Now().Before(end) && (heldByAnother || !end.Equal(firstEnd)) {
		return login, err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	renewed, err := l.Renew(limited, login)
	if err != nil && ctx.Err() == nil {
		// The AWS CLI takes no lock, so it may just have used the refresh token.
		if login, end, err := l.Load(); err == nil && time.Now().Before(end) {
			return login, nil
		}
	}
	return renewed, err
}
