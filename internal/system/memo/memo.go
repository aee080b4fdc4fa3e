// Package memo lets callers that want the same result share one piece of work.
package memo

import (
	"context"
	"maps"
	"sync"
)

// Memo does the work for each key once, and gives the result to every caller. It remembers a failure too, so that many
// callers do not each wait out the same outage. The zero value is ready to use.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]*outcome[V]
}

type outcome[V any] struct {
	// done is closed when the work has ended. The other fields may be read after that.
	done chan struct{}
	// complete is false if the work was cancelled or panicked. Such a result says nothing about the key.
	complete bool
	value    V
	err      error
}

// Do returns the result for a key, and calls work if no other caller has. work must run under ctx. If a caller is
// cancelled or its work panics, the next caller does the work again.
func (m *Memo[K, V]) Do(ctx context.Context, key K, work func() (V, error)) (none V, err error) {
	for {
		result, first := m.claim(key)
		if first {
			defer close(result.done)
			result.value, result.err = work()
			result.complete = ctx.Err() == nil
			return result.value, result.err
		}
		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case <-result.done:
			if result.complete {
				return result.value, result.err
			}
		}
	}
}

// claim returns the result for a key. If first is set, the result is a new one that the caller must fill in.
func (m *Memo[K, V]) claim(key K) (result *outcome[V], first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result = m.results[key]; result != nil && (!result.ended() || result.complete) {
		return result, false
	}
	if m.results == nil {
		m.results = map[K]*outcome[V]{}
	}
	m.results[key] = &outcome[V]{done: make(chan struct{})}
	return m.results[key], true
}

func (r *outcome[V]) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Forget drops the results that match. Work that is still running is left alone.
func (m *Memo[K, V]) Forget(match func(V, error) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.results, func(_ K, result *outcome[V]) bool { return result.ended() && match(result.value, result.err) })
}

// Reset drops every result.
func (m *Memo[K, V]) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
}
