package cli

import (
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

// statusLine shows progress on one line of a terminal, and nothing anywhere else. It is safe for concurrent use.
type statusLine struct {
	mu         sync.Mutex
	stderr     io.Writer
	onTerminal bool
	width      int
	// pauses counts the waits for a person that are under way.
	pauses int
}

func newStatusLine(cmd *cobra.Command) *statusLine {
	return &statusLine{stderr: cmd.ErrOrStderr(), onTerminal: terminal.Is(cmd.ErrOrStderr())}
}

func (s *statusLine) show(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if line := fmt.Sprintf(format, args...); s.onTerminal && s.pauses == 0 {
		_, _ = fmt.Fprintf(s.stderr, "\r%-*s", s.width, line)
		s.width = max(s.width, len(line))
	}
}

// progress shows a phase of the work, and how far it has come unless total is 0.
func (s *statusLine) progress(phase string, done, total int) {
	if total == 0 {
		s.show("%s", phase)
	} else {
		s.show("%s: %d of %d", phase, done, total)
	}
}

// pause keeps the line away until resume is called, so that it does not write over a prompt.
func (s *statusLine) pause() (resume func()) {
	add := func(count int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pauses += count
	}
	add(1)
	s.clear()
	return func() { add(-1) }
}

// Write puts other text on stderr, in the line's place.
func (s *statusLine) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.width > 0 {
		_, _ = fmt.Fprintf(s.stderr, "\r%*s\r", s.width, "")
		s.width = 0
	}
	return s.stderr.Write(text)
}

func (s *statusLine) clear() { _, _ = s.Write(nil) }
