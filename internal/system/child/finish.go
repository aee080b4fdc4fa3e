package child

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"time"
)

const (
	// finishLine passes from one release's CLI to another's Run, so it never changes. A line gets through a script
	// around the program, and works on Windows, which has no signal that asks a program to end.
	finishLine = "eksauth: renewing a login, which must not be interrupted\n"
	// TimeToFinish is how much longer Run waits for a program that has called AskToFinish.
	TimeToFinish = 35 * time.Second
)

// AskToFinish tells the Run that started this process that ending it now would lose a login. Call it with this
// process's stderr.
func AskToFinish(stderr io.Writer) { _, _ = io.WriteString(stderr, finishLine) }

// finishWatcher is a program's stderr. It keeps all but the line of AskToFinish.
type finishWatcher struct {
	capped
	asked atomic.Bool
}

func (w *finishWatcher) Write(p []byte) (int, error) {
	rest := bytes.ReplaceAll(p, []byte(finishLine), nil)
	if len(rest) < len(p) {
		w.asked.Store(true)
	}
	_, err := w.capped.Write(rest)
	return len(p), err
}

// outlast returns a context that ends with ctx, or TimeToFinish later if the program has asked by then.
func (w *finishWatcher) outlast(ctx context.Context) (running context.Context, release func()) {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer cancel()
		select {
		case <-running.Done():
		case <-ctx.Done():
		}
		if w.asked.Load() {
			select {
			case <-running.Done():
			case <-time.After(TimeToFinish):
			}
		}
	}()
	return running, cancel
}
