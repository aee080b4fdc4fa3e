//go:build unix

package awscreds_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnOpenFolderIsNamedAndNotWritten(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	require.NoError(t, errors.Join(os.MkdirAll(cacheDir(t), 0o700), os.Chmod(cacheDir(t), 0o755)))
	var stderr strings.Builder
	opts := role(deployer)
	opts.Stderr = &stderr
	w.signer(opts)
	assert.Contains(t, stderr.String(), cacheDir(t))
	assert.Empty(t, filesUnder(t, cacheDir(t)))
}
