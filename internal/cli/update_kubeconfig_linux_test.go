package cli

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestUpdateKubeconfigAllCountsOnATerminal(t *testing.T) {
	w := newUpdateWorld(t)
	w.PutCluster(readyCluster("lily"))
	requireShownOnATerminal(t, "Looked up 2 of 2 clusters", "update-kubeconfig", "--all")
}

func TestSyncCountsOnATerminal(t *testing.T) {
	newSyncWorld(t)
	requireShownOnATerminal(t, "Listing clusters: 3 of 3", "sync", "--sso-session", "work")
}

func requireShownOnATerminal(t *testing.T, line string, args ...string) {
	// A new terminal echoes, so what is written to it can be read back.
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	require.NoError(t, err)
	defer terminal.Close()
	require.Zero(t, Main(t.Context(), args, nil, io.Discard, terminal))

	shown := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(terminal); lines.Scan(); {
			if strings.TrimSpace(lines.Text()) == line {
				close(shown)
				return
			}
		}
	}()
	select {
	case <-shown:
	case <-time.After(30 * time.Second):
		t.Fatal("the terminal showed no count")
	}
}
