//go:build unix

package child_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

func sh(ctx context.Context, script string, env ...string) (child.Output, error) {
	return child.Run(ctx, "/bin/sh", []string{"-c", script}, env)
}

func TestCancelLetsDescendantsFinishAndKillsThoseThatDoNot(t *testing.T) {
	for script, want := range map[string]string{
		`trap 'sleep 0.2; echo stored; exit' TERM; echo ready; while :; do sleep 0.1; done`: "stored\n",
		`trap '' TERM; echo ready; sleep 30; echo survived`:                                 "",
	} {
		assert.Equal(t, want, cancelGrandchild(t, script))
	}
}

// cancelGrandchild returns what a script prints once it is cancelled. It holds a pipe open, so reading that to its end
// proves that it is gone.
func cancelGrandchild(t *testing.T, script string) string {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := sh(ctx, "("+script+`) >"$PIPE" & wait`, "PIPE="+pipe, "PATH=/usr/bin:/bin")
		ended <- err
	}()
	held, err := os.Open(pipe)
	require.NoError(t, err)
	defer held.Close()
	_, err = io.ReadFull(held, make([]byte, len("ready\n")))
	require.NoError(t, err)

	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	said, err := io.ReadAll(held)
	require.NoError(t, err)
	return string(said)
}
