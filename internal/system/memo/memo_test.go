package memo

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestMemoSharesAResultOrAFailure(t *testing.T) {
	for _, failure := range []error{nil, errors.New("outage")} {
		synctest.Test(t, func(t *testing.T) {
			var m Memo[string, int]
			runs := 0
			ask := func() {
				value, err := m.Do(t.Context(), "key", func() (int, error) { runs++; time.Sleep(time.Minute); return 7, failure })
				assert.Equal(t, 7, value)
				assert.Equal(t, failure, err)
			}
			var callers sync.WaitGroup
			for range 5 {
				callers.Go(ask)
			}
			callers.Wait()
			ask()
			assert.Equal(t, 1, runs)
		})
	}
}

func TestMemoKeepsNeitherACancellationNorAPanic(t *testing.T) {
	for name, first := range map[string]func(*testing.T, *Memo[string, int]){
		"cancelled": func(t *testing.T, m *Memo[string, int]) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			_, err := m.Do(ctx, "key", func() (int, error) { <-ctx.Done(); return 0, ctx.Err() })
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		},
		"panicked": func(t *testing.T, m *Memo[string, int]) {
			assert.Panics(t, func() {
				_, _ = m.Do(t.Context(), "key", func() (int, error) { time.Sleep(time.Minute); panic("oops") })
			})
		},
	} {
		for when, delay := range map[string]time.Duration{"while others wait": time.Second, "before others ask": time.Hour} {
			t.Run(name+" "+when, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var m Memo[string, int]
					var callers sync.WaitGroup
					callers.Go(func() { first(t, &m) })
					time.Sleep(delay)
					runs := 0
					for range 3 {
						callers.Go(func() {
							value, err := m.Do(t.Context(), "key", func() (int, error) { runs++; return 7, nil })
							assert.NoError(t, err)
							assert.Equal(t, 7, value)
						})
					}
					callers.Wait()
					assert.Equal(t, 1, runs)
				})
			})
		}
	}
}

func TestMemoLetsAWaitingCallerGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Memo[string, int]
		slow := func() (int, error) { time.Sleep(time.Hour); return 7, nil }
		go func() { _, _ = m.Do(t.Context(), "key", slow) }()
		synctest.Wait()

		start := time.Now()
		ctx, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		_, err := m.Do(ctx, "key", slow)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))

		value, err := m.Do(t.Context(), "key", slow)
		assert.NoError(t, err)
		assert.Equal(t, 7, value)
		assert.Equal(t, time.Hour, time.Since(start), "the first caller's work went on")
	})
}
