// Package renew keeps a login alive that is stored in a file and shared by a user's processes.
//
// A refresh token may work only once, so a renewal whose answer is not stored costs the login. Three rules follow. Room
// for the answer is reserved before AWS is asked. A request that was sent is awaited, even after Ctrl-C (see Config).
// And a process calls Finish before it exits.
package renew

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const (
	// Patience is the longest wait for another process's renewal, which takes less than this.
	Patience = time.Minute
	// briefPatience bounds that wait, and our own attempts, while the stored login has more than usableMargin left.
	briefPatience = 5 * time.Second
	usableMargin  = time.Minute
	// restAfterFault is how long a process goes on with a usable login after AWS failed to renew it.
	restAfterFault = time.Minute
	// The AWS CLI takes no lock and rewrites the file in place. These say how long it is given to finish.
	otherWriterPatience = time.Second
	rereadInterval      = 50 * time.Millisecond
)

// Stored is a login as it was read from its file.
type Stored interface {
	// End is when it stops working, unless it is renewed.
	End() time.Time
	// Grant returns its refresh token, or an error if it cannot be renewed.
	Grant() (string, error)
	// Encode returns its file, which is JSON.
	Encode() []byte
}

// Login says how to keep one stored login alive.
type Login[T Stored] struct {
	// Name is what errors call it, such as "the console login".
	Name string
	// Path is its file. LockPath names the lock that lets one process renew while the rest wait for its result.
	Path, LockPath string
	// Early is how long before its end a login is renewed.
	Early time.Duration
	// Load reads the login, with ReadFile.
	Load func() (T, error)
	// Renew asks AWS for the login's successor, with a configuration from Config.
	Renew func(context.Context, T) (T, error)
	// Ended is the cause of those errors of Renew that mean that AWS refused.
	Ended problem.Cause
}

// attempt is the renewal of one stored login. A new login or another program's renewal gives another attempt.
type attempt struct {
	path, grant string
	end         int64
}

type failure struct {
	err error
	at  time.Time
}

var (
	// failures holds this process's failed attempts, so that a run with hundreds of roles asks AWS once.
	failures sync.Map
	// underWay is held for reading from before a renewal is sent until it is stored.
	underWay sync.RWMutex
)

// Finish waits until each renewal that this process has sent is stored. A caller that was cancelled may have left one
// running in another goroutine.
func Finish() {
	underWay.Lock()
	defer underWay.Unlock()
}

// Live returns a login that has not ended. If an early renewal fails, that is the stored one.
func (l Login[T]) Live(ctx context.Context) (T, error) {
	login, err := l.Load()
	if err != nil || time.Until(login.End()) > l.Early {
		return login, err
	}
	var renewed T
	asked := false
	if err = l.reasonNotToAsk(login); err == nil {
		if renewed, asked, err = l.renewUnderLock(ctx, login); err == nil {
			return renewed, nil
		}
	}
	// AWS also refuses when the AWS CLI has just used the refresh token, and is about to store the next.
	for giveUp := time.Now().Add(otherWriterPatience); ctx.Err() == nil; time.Sleep(rereadInterval) {
		if login, err := l.Load(); err == nil && time.Now().Before(login.End()) {
			return login, nil
		}
		if !asked || problem.CauseOf(err) != l.Ended || time.Now().After(giveUp) {
			break
		}
	}
	return renewed, err
}

func (l Login[T]) attemptAt(login T) attempt {
	grant, _ := login.Grant()
	return attempt{l.Path, grant, login.End().Unix()}
}

func (l Login[T]) reasonNotToAsk(login T) error {
	if _, err := login.Grant(); err != nil {
		return err
	}
	if last, failed := failures.Load(l.attemptAt(login)); failed {
		if last := last.(failure); problem.CauseOf(last.err) == l.Ended || isUsable(login) && time.Since(last.at) < restAfterFault {
			return last.err
		}
	}
	return nil
}

func isUsable(login Stored) bool { return time.Until(login.End()) > usableMargin }

// renewUnderLock replaces the login that was seen, unless another process has. It reports whether it asked AWS.
func (l Login[T]) renewUnderLock(ctx context.Context, seen T) (renewed T, asked bool, err error) {
	patience := Patience
	if isUsable(seen) {
		patience = briefPatience
	}
	unlock, heldByAnother := privatefile.Lock(ctx, l.LockPath, patience)
	defer unlock()
	login, err := l.Load()
	if err != nil || time.Now().Before(login.End()) && (heldByAnother || l.attemptAt(login) != l.attemptAt(seen)) {
		return login, false, err
	}
	if err := l.reasonNotToAsk(login); err != nil {
		return renewed, false, err
	}

	underWay.RLock()
	defer underWay.RUnlock()
	room, err := privatefile.Reserve(l.Path)
	if err != nil {
		return renewed, false, CannotStore(l.Name+" is due for renewal, but the result could not be stored, so AWS was not asked", l.Path, err)
	}
	defer room.Release()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if renewed, err = l.Renew(limited, login); err != nil {
		if ctx.Err() == nil {
			failures.Store(l.attemptAt(login), failure{err, time.Now()})
		}
		return renewed, true, err
	}
	return renewed, true, CannotStore("storing "+l.Name, l.Path, room.Commit(renewed.Encode()))
}

// CannotStore words a failure to write the login at path. It returns nil if err is nil.
func CannotStore(what, path string, err error) error {
	if err == nil {
		return nil
	}
	return problem.WithCause(problem.WithHint(fmt.Errorf("%s: %w", what, err),
		"check that the disk has room and that you can write to %s", filepath.Dir(path)), problem.BadCredentials)
}

// ReadFile reads a login's file. If that is not whole and has only just changed, it waits for the writer.
func ReadFile(path string) ([]byte, error) {
	for tries := otherWriterPatience / rereadInterval; ; tries-- {
		data, err := os.ReadFile(path)
		if err != nil || json.Valid(data) || tries == 0 {
			return data, err
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > otherWriterPatience {
			return data, nil
		}
		time.Sleep(rereadInterval)
	}
}
