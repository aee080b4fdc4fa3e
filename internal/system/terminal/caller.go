package terminal

import (
	"context"
	"time"
)

// WaitForCallerToLeave returns true once the program that waits for our stdout is gone, or false when ctx ends.
func WaitForCallerToLeave(ctx context.Context) bool {
	hasLeft, release := watchCaller()
	defer release()
	for !hasLeft() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(200 * time.Millisecond):
		}
	}
	return true
}
