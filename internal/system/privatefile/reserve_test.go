package privatefile_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

func replace(t *testing.T, path, content string) {
	t.Helper()
	room, err := privatefile.Reserve(path)
	require.NoError(t, err)
	defer room.Release()
	require.NoError(t, room.Commit([]byte(content)))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestAReservationLeavesOnlyTheFile(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "new", "folders", "login.json")
	require.NoError(t, privatefile.CheckWritable(path))
	made, _ := os.ReadDir(home)
	assert.Empty(t, made)

	replace(t, path, `{"first": "and longer"}`)
	killed, err := privatefile.Draft(path, nil)
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(killed, time.Time{}, time.Now().Add(-2*time.Hour)))
	replace(t, path, `{}`)
	room, err := privatefile.Reserve(path)
	require.NoError(t, err)
	room.Release()
	assert.Equal(t, `{}`, read(t, path))
	made, _ = os.ReadDir(filepath.Dir(path))
	assert.Len(t, made, 1)

	assert.Error(t, privatefile.CheckWritable(filepath.Dir(path)))
}
