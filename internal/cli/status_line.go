package cli

import (
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"
)

// statusLine shows progress on one line of a terminal, and nothing anywhere else. It is safe for concurrent use.
type statusLine struct {
	mu         sync.Mutex
	stderr     io.Writer
	onTerminal bool
	width      int
}

func newStatusLine(cmd *cobra.Command) *statusLine {
	return &statusLine{stderr: cmd.ErrOrStderr(), onTerminal: isTerminal(cmd.ErrOrStderr())}
}

func (s *statusLine) show(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if line := fmt.Sprintf(format, args...); s.onTerminal {
		_, _ = fmt.Fprintf(s.stderr, "\r%-*s", s.width, line)
		s.width = max(s.width, len(line))
	}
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
