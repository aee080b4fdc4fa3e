package awscreds

import (
	"context"
	"io"
	"sync"
	"time"
)

// personTimeout is how long a person gets to answer a prompt, ours or a credential_process's.
const personTimeout = 2 * time.Minute

// Terminal is where a person reads a question and types the answer.
type Terminal struct {
	// In is also a credential_process's stdin. Unless it is an *os.File, it is read ahead for that program.
	In  io.Reader
	Out io.Writer

	// pending is the read of a question that went unanswered. A read cannot be interrupted, so the next question takes it over.
	pending chan string
}

// terminal returns where a person can be asked, or nil.
func (o Options) terminal() *Terminal {
	if o.OpenTerminal == nil {
		return nil
	}
	return o.OpenTerminal()
}

// ask shows a question and returns the line that is typed. The caller holds the terminal's turn.
func (t *Terminal) ask(ctx context.Context, question string) (string, error) {
	_, _ = io.WriteString(t.Out, question)
	if t.pending == nil {
		answer := make(chan string, 1)
		t.pending = answer
		go func() { answer <- readLine(t.In) }()
	}
	select {
	case <-ctx.Done():
		_, _ = io.WriteString(t.Out, "\n")
		return "", ctx.Err()
	case line := <-t.pending:
		t.pending = nil
		return line, nil
	}
}

// readLine reads a byte at a time, as whatever follows the line belongs to the program that ran us.
func readLine(r io.Reader) string {
	const longest = 256
	var line []byte
	for next := make([]byte, 1); len(line) < longest; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == '\n' {
			break
		}
	}
	return string(line)
}

// waitForPerson tells the caller that a wait for a person starts. Call done at its end.
func (o Options) waitForPerson() (done func()) {
	if o.WaitingForPerson == nil {
		return func() {}
	}
	return o.WaitingForPerson()
}

// terminalTurn keeps a process that signs as many identities to one question at a time.
const terminalTurn = "terminal"

// turns holds a channel for each name that is taken, which is closed when that turn ends.
var turns sync.Map

// takeTurn locks a name within this process. Unlike a wait for a mutex, this one ends when ctx does.
func takeTurn(ctx context.Context, name string) (end func(), err error) {
	ours := make(chan struct{})
	for ctx.Err() == nil {
		theirs, taken := turns.LoadOrStore(name, ours)
		if !taken {
			return func() { turns.Delete(name); close(ours) }, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}
