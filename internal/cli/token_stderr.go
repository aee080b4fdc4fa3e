package cli

import (
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

// heldLimit is how much is held back. It guards against a credential_process that never stops printing.
const heldLimit = 64 << 10

// holdStderrIfMixed holds back what a command writes to stderr, if that is the same pipe as stdout. Some clients, such
// as Java's fabric8, read both as one text, so a warning would spoil the token. Call release after a failure, to
// print what was held.
func holdStderrIfMixed(cmd *cobra.Command) (release func()) {
	stderr := cmd.ErrOrStderr()
	if !terminal.Mixed(cmd.OutOrStdout(), stderr) {
		return func() {}
	}
	held := new(heldText)
	cmd.SetErr(held)
	return func() { held.printTo(stderr) }
}

type heldText struct {
	mu   sync.Mutex
	text []byte
}

func (h *heldText) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), heldLimit-len(h.text))]...)
	return len(p), nil
}

func (h *heldText) printTo(w io.Writer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, _ = w.Write(h.text)
}
