package privatefile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

func TestWriteLeavesOnlyAPrivateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret.json")
	require.NoError(t, privatefile.Write(path, []byte("first")))
	require.NoError(t, os.Chmod(path, 0o644))
	require.NoError(t, privatefile.Write(path, []byte("next")))

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "next", string(data))
	if runtime.GOOS != "windows" {
		for name, mode := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
			info, err := os.Stat(name)
			require.NoError(t, err)
			assert.Equal(t, mode, info.Mode().Perm(), name)
		}
	}

	assert.Error(t, privatefile.Write(filepath.Dir(path), []byte("over a folder")))
	drafts, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "..", "*tmp"))
	assert.Empty(t, drafts)
}

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, held := privatefile.Lock(t.Context(), path, time.Minute)
	require.False(t, held)
	unlockSecond, held := privatefile.Lock(t.Context(), path, 50*time.Millisecond)
	assert.True(t, held)
	unlockSecond()
	unlock()
	unlock, held = privatefile.Lock(t.Context(), path, time.Minute)
	assert.False(t, held)
	unlock()

	unlock, held = privatefile.Lock(t.Context(), filepath.Join(path, "under-a-file"), time.Minute)
	assert.False(t, held, "a lock that cannot be made is nobody's")
	unlock()
}
