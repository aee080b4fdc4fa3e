package browser_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso/browser"
)

func TestWSLOpensTheWindowsBrowser(t *testing.T) {
	ran := install(t, "xdg-open", "wslview", "rundll32.exe")
	t.Setenv("WSL_DISTRO_NAME", "Ubuntu")
	require.NoError(t, browser.Open(t.Context(), page))
	assert.Equal(t, "wslview|PAGE", ran())

	t.Setenv("FAILING", "wslview")
	require.NoError(t, browser.Open(t.Context(), page))
	assert.Equal(t, "wslview|PAGE\nrundll32|url.dll,FileProtocolHandler|PAGE", ran())
}

func TestABrowserThatStaysOpenOutlivesTheWait(t *testing.T) {
	folder := t.TempDir()
	closed, done := filepath.Join(folder, "closed"), filepath.Join(folder, "done")
	t.Setenv("BROWSER", `sh -c 'until [ -e "$1" ]; do sleep 0.01; done; touch "$2"' %s `+closed+" "+done)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, browser.Open(ctx, page))
	require.NoError(t, os.WriteFile(closed, nil, 0o600))
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.FileExists(t, done) }, time.Minute, 10*time.Millisecond)
}
