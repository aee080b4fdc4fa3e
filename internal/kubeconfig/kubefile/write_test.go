package kubefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

func appendX(old []byte) ([]byte, error) { return append(old[:len(old):len(old)], 'x'), nil }

func rewrite(ctx context.Context, path string, change func([]byte) ([]byte, error)) error {
	_, err := Rewrite(ctx, path, change)
	return err
}

func newFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func stat(t *testing.T, path string) os.FileInfo {
	t.Helper()
	info, err := os.Lstat(path)
	require.NoError(t, err)
	os.SameFile(info, info) // Windows reads a file's identity only when first asked.
	return info
}

func requireAlone(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1, "a lock or a temporary file was left")
}

func TestNothingIsWrittenWithoutAChange(t *testing.T) {
	path := newFile(t, "a")
	before := stat(t, path)
	require.NoError(t, rewrite(t.Context(), path, func(old []byte) ([]byte, error) { return old, nil }))
	require.ErrorContains(t, rewrite(t.Context(), path, func([]byte) ([]byte, error) { return nil, errors.New("no") }), path+": no")
	assert.True(t, os.SameFile(before, stat(t, path)))
	requireAlone(t, path)
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	path := newFile(t, "")
	var group sync.WaitGroup
	for range 40 {
		group.Go(func() { assert.NoError(t, rewrite(t.Context(), path, appendX)) })
	}
	group.Wait()
	assert.Len(t, contents(t, path), 40)
	requireAlone(t, path)
}

func TestAFolderIsNotReplaced(t *testing.T) {
	assert.ErrorContains(t, rewrite(t.Context(), t.TempDir(), appendX), "is a folder, pipe or device")
}

func TestKubectlsLockIsWaitedForAndNeverBroken(t *testing.T) {
	path := newFile(t, "a")
	require.NoError(t, os.WriteFile(path+".lock", nil, 0o600))
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := rewrite(t.Context(), path, appendX)
		require.ErrorContains(t, err, "its lock is stale")
		assert.Contains(t, problem.Hint(err), "config.lock and try again")
		assert.InDelta(t, 10, time.Since(start).Seconds(), 0.5)

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, rewrite(cancelled, path, appendX), context.Canceled)
		require.FileExists(t, path+".lock")

		time.AfterFunc(5*time.Second, func() {
			assert.NoError(t, os.WriteFile(path, []byte("kubectl"), 0o600))
			assert.NoError(t, os.Remove(path+".lock"))
		})
		require.NoError(t, rewrite(t.Context(), path, appendX))
		assert.Equal(t, "kubectlx", contents(t, path))
	})
}

// The tests in e2e/files mount a real file.
func TestWritingInPlaceKeepsTheFileAndACopy(t *testing.T) {
	path := newFile(t, "a middle length")
	before := stat(t, path)
	for _, text := range []string{"a far greater length than before", "short"} {
		old := contents(t, path)
		notes, err := overwrite(path, []byte(old), []byte(text))
		require.NoError(t, err)
		assert.Equal(t, []string{text, old}, []string{contents(t, path), contents(t, path+".eksauth-backup")})
		assert.Contains(t, notes[0], path+".eksauth-backup")
		assert.NoFileExists(t, path+".eksauth-backup.pending")
	}
	assert.True(t, os.SameFile(before, stat(t, path)))
}

func TestOnlyAFileThatAKillLeftHalfWrittenIsRefused(t *testing.T) {
	const old, next = "name: old\nrole: view\n", "name: new\nrole: edit\nmore: 1\n"
	for left, isWhole := range map[string]bool{old: true, next: true, old + "more: 1\n": false, "name: new\nrole: view\nmore: 1\n": false, "": false} {
		path := newFile(t, left)
		kept, err := keepCopy(privatefile.RealPath(path), []byte(old), []byte(next))
		require.NoError(t, err)
		if !isWhole {
			require.ErrorContains(t, rewrite(t.Context(), path, appendX), "cut short; a copy of the old file is in "+string(kept))
			assert.Equal(t, []string{left, old}, []string{contents(t, path), contents(t, string(kept))})
			require.NoError(t, os.Remove(string(kept)))
		}
		require.NoError(t, rewrite(t.Context(), path, appendX), left)
	}
}
