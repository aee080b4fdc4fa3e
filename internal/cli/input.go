package cli

import "context"

// untilInterrupted returns what read does, but stops at Ctrl-C even while a terminal or a pipe keeps read waiting.
func untilInterrupted[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
