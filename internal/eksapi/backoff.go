package eksapi

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff spaces out retries: each pause is about twice the last, from First up to Most.
type Backoff struct {
	First, Most time.Duration

	last time.Duration
}

// Sleep pauses, or returns ctx's error as soon as it ends.
func (b *Backoff) Sleep(ctx context.Context) error {
	b.last = min(max(2*b.last, b.First), b.Most)
	// Jitter keeps callers that were throttled together from coming back together.
	timer := time.NewTimer(b.last/2 + rand.N(b.last/2+1))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err()
}
