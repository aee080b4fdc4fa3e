package cli

import (
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"
)

// statusLine shows progress on one line of a terminal, and nothing anywhere else. It is safe for concurrent use.
type statusLine struct {
	mu       sync.Mutex
	terminal io.Writer
	width    int
}

func newStatusLine(cmd *cobra.Command) *statusLine {
	if !isTerminal(cmd.ErrOrStderr()) {
		return &statusLine{terminal: io.Discard}
	}
	return &statusLine{terminal: cmd.ErrOrStderr()}
}

func (s *statusLine) show(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := fmt.Sprintf(format, args...)
	_, _ = fmt.Fprintf(s.terminal, "\r%-*s", s.width, line)
	s.width = max(s.width, len(line))
}

func (s *statusLine) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.width > 0 {
		_, _ = fmt.Fprintf(s.terminal, "\r%*s\r", s.width, "")
		s.width = 0
	}
}
