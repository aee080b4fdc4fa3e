//go:build unix

package kubefile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANewFileAndItsFolderArePrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	path := filepath.Join(t.TempDir(), ".kube", "config")
	require.NoError(t, rewrite(t.Context(), path, appendX))
	assert.Equal(t, os.FileMode(0o600), stat(t, path).Mode().Perm())
	assert.Equal(t, os.FileMode(0o700), stat(t, filepath.Dir(path)).Mode().Perm())
	requireAlone(t, path)
}

func TestModeAndOwnerStay(t *testing.T) {
	path := newFile(t, "a")
	require.NoError(t, os.Chmod(path, 0o664))
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(path, 1234, 5678))
	}
	before := stat(t, path).Sys().(*syscall.Stat_t)
	require.NoError(t, rewrite(t.Context(), path, appendX))
	after := stat(t, path).Sys().(*syscall.Stat_t)
	assert.Equal(t, "ax", contents(t, path))
	assert.Equal(t, []any{before.Mode, before.Uid, before.Gid}, []any{after.Mode, after.Uid, after.Gid})
}

func TestLinksStayAndBothNamesAreLocked(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "dotfiles", "kube"), 0o700))
	require.NoError(t, os.Symlink("dotfiles/kube", filepath.Join(dir, ".kube")))
	link, target := filepath.Join(dir, ".kube", "config"), filepath.Join(dir, "dotfiles", "real")
	require.NoError(t, os.Symlink("../real", link))
	for _, want := range []string{"x", "xx"} { // at first the link leads nowhere
		require.NoError(t, rewrite(t.Context(), link, func(old []byte) ([]byte, error) {
			assert.FileExists(t, link+".lock")
			assert.FileExists(t, target+".lock")
			return appendX(old)
		}))
		assert.Equal(t, want, contents(t, target))
		assert.Equal(t, os.ModeSymlink, stat(t, link).Mode().Type())
	}
	assert.True(t, SameFile(link, target))
	assert.False(t, SameFile(link, target+"2"))
}

func TestAPipeIsNotReplaced(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	assert.ErrorContains(t, rewrite(t.Context(), pipe, appendX), "is a folder, pipe or device")
	requireAlone(t, pipe)
}

var impatient = patience{holder: 50 * time.Millisecond, queue: time.Minute}

func TestOurOwnLockIsBrokenOnlyOnceItsHolderIsDead(t *testing.T) {
	path := newFile(t, "a")
	unlock, err := lock(t.Context(), path, impatient)
	require.NoError(t, err)
	left := contents(t, path+".lock")
	_, err = lock(t.Context(), path, impatient)
	require.Error(t, err, "its holder lives")
	unlock()

	require.NoError(t, os.WriteFile(path+".lock", []byte("eksauth on another-host\n"), 0o600))
	_, err = lock(t.Context(), path, impatient)
	require.Error(t, err, "its holder is on another machine")

	require.NoError(t, os.WriteFile(path+".lock", []byte(left), 0o600))
	require.NoError(t, os.Link(path+".lock", filepath.Join(filepath.Dir(path), ".config.lock.eksauth-"+hostName())))
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), ".config.eksauth-new"), []byte("half"), 0o600))
	require.NoError(t, rewrite(t.Context(), path, appendX))
	assert.Equal(t, "ax", contents(t, path))
	requireAlone(t, path)
}

func TestALockIsSignedFromTheMomentThatItExists(t *testing.T) {
	path := newFile(t, "")
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 2000 {
			if unlock, err := lock(t.Context(), path, defaultPatience); assert.NoError(t, err) {
				unlock()
			}
		}
	}()
	for unsigned := 0; ; {
		select {
		case <-done:
			assert.Zero(t, unsigned)
			requireAlone(t, path)
			return
		default:
			if info, err := os.Lstat(path + ".lock"); err == nil && info.Size() == 0 {
				unsigned++
			}
		}
	}
}

func TestTwoPathsToAFileThatIsNotThereYetAreOne(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "link")))
	assert.True(t, SameFile(filepath.Join(dir, "new", "config"), filepath.Join(dir, "link", "new", "config")))
	assert.False(t, SameFile(filepath.Join(dir, "new", "config"), filepath.Join(dir, "link", "other", "config")))
}
