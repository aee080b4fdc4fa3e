package provider

import (
	"context"
	"maps"
	"sync"
)

// memo does the work for each key once, and gives the result to every caller. It remembers a failure too, so that many
// resources do not each wait out the same outage. The zero value is ready to use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]*memoResult[V]
}

type memoResult[V any] struct {
	// done is closed when the work has ended. The other fields may be read after that.
	done chan struct{}
	// complete is false if the work was cancelled or panicked. Such a result says nothing about the key.
	complete bool
	value    V
	err      error
}

// do returns the result for a key, and calls work if no other caller has. work must run under ctx. If a caller is
// cancelled or its work panics, the next caller does the work again.
func (m *memo[K, V]) do(ctx context.Context, key K, work func() (V, error)) (none V, err error) {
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
func (m *memo[K, V]) claim(key K) (result *memoResult[V], first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result = m.results[key]; result != nil && (!result.ended() || result.complete) {
		return result, false
	}
	if m.results == nil {
		m.results = map[K]*memoResult[V]{}
	}
	m.results[key] = &memoResult[V]{done: make(chan struct{})}
	return m.results[key], true
}

func (r *memoResult[V]) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// forget drops the results that match. Work that is still running is left alone.
func (m *memo[K, V]) forget(match func(V, error) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.results, func(_ K, result *memoResult[V]) bool { return result.ended() && match(result.value, result.err) })
}

// reset drops every result.
func (m *memo[K, V]) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
}
