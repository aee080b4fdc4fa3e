package kubefile

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheHomeFolderOnWindows(t *testing.T) {
	root := t.TempDir()
	for _, folder := range []string{"kube1/.kube/config", "kube2/.kube/config", "plain1", "plain2"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
	}
	require.NoError(t, os.Mkdir(filepath.Join(root, "readonly"), 0o500))
	at := func(name string) string {
		if name == "-" {
			return ""
		}
		return filepath.Join(root, name)
	}
	// Each row is HOME, HOMEDRIVE with HOMEPATH, USERPROFILE, and the one that kubectl takes.
	for _, row := range []string{
		"kube1 kube2 kube2 kube1", "plain1 kube1 kube2 kube1", "plain1 plain2 kube1 kube1",
		"plain1 plain2 plain2 plain1", "- plain1 plain2 plain2", "readonly plain1 absent plain1",
		"absent readonly - readonly", "- absent1 absent2 absent2", "- - - -",
	} {
		names := strings.Fields(row)
		t.Setenv("HOME", at(names[0]))
		t.Setenv("HOMEDRIVE", root)
		t.Setenv("HOMEPATH", strings.TrimPrefix(at(names[1]), root))
		t.Setenv("USERPROFILE", at(names[2]))
		assert.Equal(t, at(names[3]), homeOn("windows"), row)
		assert.Equal(t, at(names[0]), homeOn("linux"), row)
	}
}

func TestARenameOutlastsAReaderOnWindows(t *testing.T) {
	failing := func(errs ...error) func() error {
		return func() error {
			if len(errs) == 0 {
				return nil
			}
			err := errs[0]
			errs = errs[1:]
			return &os.LinkError{Op: "rename", Err: err}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	require.NoError(t, outlastReaders(ctx, "windows", time.Minute, failing(windowsSharingViolation, windowsAccessDenied)))
	require.ErrorIs(t, outlastReaders(ctx, "windows", time.Minute, failing(os.ErrNotExist)), os.ErrNotExist)
	require.ErrorIs(t, outlastReaders(ctx, "linux", time.Minute, failing(windowsAccessDenied)), windowsAccessDenied)
	require.ErrorIs(t, outlastReaders(ctx, "windows", 50*time.Millisecond, func() error { return windowsAccessDenied }), windowsAccessDenied)
	cancel()
	require.ErrorIs(t, outlastReaders(ctx, "windows", time.Minute, failing(windowsAccessDenied)), context.Canceled)
}
