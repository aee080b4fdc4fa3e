package provider

import (
	"context"
	"maps"
	"sync"
)

// memo does each piece of work once, and shares the result among all who ask. A failure is remembered too, so that many
// resources do not each wait out the same outage. The zero value is ready.
type memo[T any] struct {
	mu      sync.Mutex
	results map[string]*memoResult[T]
}

type memoResult[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// do returns the result for a key, and calls work for it if nobody has.
func (m *memo[T]) do(ctx context.Context, key string, work func() (T, error)) (T, error) {
	result, mine := m.claim(key)
	if mine {
		defer close(result.done)
		result.value, result.err = work()
		return result.value, result.err
	}
	select {
	case <-result.done:
		return result.value, result.err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

func (m *memo[T]) claim(key string) (result *memoResult[T], mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result = m.results[key]; result != nil {
		return result, false
	}
	if m.results == nil {
		m.results = map[string]*memoResult[T]{}
	}
	m.results[key] = &memoResult[T]{done: make(chan struct{})}
	return m.results[key], true
}

// forget drops the finished results that match.
func (m *memo[T]) forget(match func(T, error) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.results, func(_ string, result *memoResult[T]) bool {
		select {
		case <-result.done:
			return match(result.value, result.err)
		default:
			return false
		}
	})
}

// reset drops every result.
func (m *memo[T]) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
}
