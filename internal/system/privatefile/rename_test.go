package privatefile

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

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
