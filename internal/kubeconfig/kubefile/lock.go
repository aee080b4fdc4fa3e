package kubefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// patience bounds the wait for a lock.
type patience struct {
	// holder is how long one holder may keep it. kubectl and we need well under a second.
	holder time.Duration
	// queue is how long to wait while the lock keeps changing hands.
	queue time.Duration
}

var defaultPatience = patience{holder: 10 * time.Second, queue: 2 * time.Minute}

// lock takes kubectl's lock on a file: <path>.lock, created exclusively and removed afterwards.
func lock(ctx context.Context, path string, limit patience) (unlock func(), err error) {
	name := path + ".lock"
	var held fs.FileInfo
	start := time.Now()
	heldSince := start
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		unlock, err := tryLock(name)
		if err == nil {
			return unlock, nil
		}
		if !errors.Is(err, fs.ErrExist) && !isBeingRemoved(err, time.Since(start)) {
			return nil, cannot("create the lock", name, err, "check that the folder exists, and its permissions and free space")
		}
		if removeIfAbandoned(name) {
			continue
		}
		if now, err := os.Lstat(name); err == nil && (held == nil || !now.ModTime().Equal(held.ModTime())) {
			held, heldSince = now, time.Now()
		}
		// A lock's own time counts only as a reason to stop early: a file server's clock may be off.
		isOld := held != nil && time.Since(held.ModTime()) > limit.queue && time.Since(heldSince) > limit.holder/5
		if isOld || time.Since(heldSince) > limit.holder || time.Since(start) > limit.queue {
			return nil, problem.WithHint(fmt.Errorf("%s is locked by another program, or its lock is stale", path),
				"if no kubectl or eksauth is changing that file, remove %s and try again", name)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s: %w", name, ctx.Err())
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}
