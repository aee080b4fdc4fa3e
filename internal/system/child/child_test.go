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

func TestAProgramSeesOnlyTheGivenEnvironment(t *testing.T) {
	t.Setenv("OURS", "leaked")
	out, err := sh(t.Context(), `echo "[$OURS]"; echo oops >&2; exit 3`)
	require.EqualError(t, err, "exit status 3")
	assert.Equal(t, child.Output{Stdout: []byte("[]\n"), Stderr: []byte("oops\n")}, out)
}

func TestOutputIsCapped(t *testing.T) {
	out, err := sh(t.Context(), `head -c 3000000 /dev/zero`, "PATH=/usr/bin:/bin")
	require.NoError(t, err)
	assert.Len(t, out.Stdout, 1<<20)
}

func TestCancelKillsDescendants(t *testing.T) {
	// The grandchild holds a pipe open, so reading to its end proves that it died.
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := sh(ctx, `(sleep 30; echo survived) >"$PIPE" & wait`, "PIPE="+pipe, "PATH=/usr/bin:/bin")
		ended <- err
	}()
	held, err := os.Open(pipe)
	require.NoError(t, err)
	defer held.Close()

	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	said, err := io.ReadAll(held)
	require.NoError(t, err)
	assert.Empty(t, string(said))
}
