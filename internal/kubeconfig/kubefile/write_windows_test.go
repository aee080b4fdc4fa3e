package kubefile

import (
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// holdOpen opens a file for reading, and shares it with others only as far as share says.
func holdOpen(t *testing.T, path string, share uint32) (release func()) {
	name, err := syscall.UTF16PtrFromString(path)
	require.NoError(t, err)
	handle, err := syscall.CreateFile(name, syscall.GENERIC_READ, share, nil, syscall.OPEN_EXISTING, 0, 0)
	require.NoError(t, err)
	release = sync.OnceFunc(func() { _ = syscall.CloseHandle(handle) })
	t.Cleanup(release)
	return release
}

func TestAWriteWaitsForAReader(t *testing.T) {
	for _, share := range []uint32{syscall.FILE_SHARE_READ, syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE} {
		path := newFile(t, "a")
		synctest.Test(t, func(t *testing.T) {
			release := holdOpen(t, path, share)
			err := rewrite(t.Context(), path, appendX)
			require.Error(t, err)
			assert.Contains(t, problem.Hint(err), "close any program that has it open")
			assert.Equal(t, "a", contents(t, path))
			requireAlone(t, path)

			time.AfterFunc(3*time.Second, release)
			require.NoError(t, rewrite(t.Context(), path, appendX))
			assert.Equal(t, "ax", contents(t, path))
		})
	}
}

func TestAFileThatIsNotSharedAtAllGetsTheSameHint(t *testing.T) {
	path := newFile(t, "a")
	holdOpen(t, path, 0)
	_, err := Read(path)
	assert.Contains(t, problem.Hint(err), "close any program that has it open")
}
