//go:build unix

package privatefile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

func TestLinksStay(t *testing.T) {
	folder := t.TempDir()
	path, link, target := filepath.Join(folder, "login.json"), filepath.Join(folder, "link"), filepath.Join(folder, "kept", "login.json")
	require.NoError(t, os.Symlink("link", path))
	require.NoError(t, os.Symlink(target, link))
	for _, content := range []string{`"through links that lead nowhere yet"`, `"again"`} {
		replace(t, path, content)
		assert.Equal(t, content, read(t, target))
	}

	twin := filepath.Join(folder, "twin")
	require.NoError(t, os.Link(target, twin))
	room, err := privatefile.Reserve(path)
	require.NoError(t, err)
	assert.JSONEq(t, `"again"`, read(t, twin))
	require.NoError(t, room.Commit([]byte(`1`)))
	assert.Equal(t, `1`, read(t, twin))

	require.NoError(t, privatefile.Remove(path))
	assert.NoFileExists(t, target)
	replace(t, path, `2`)
	assert.Equal(t, `2`, read(t, target))
}
