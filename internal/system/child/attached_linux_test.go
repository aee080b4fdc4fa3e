package child

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func running(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func readPID(t *testing.T, from io.Reader) int {
	line, err := bufio.NewReader(from).ReadString('\n')
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	require.NoError(t, err)
	return pid
}

func TestAnAttachedProgramMayLeaveAChildBehind(t *testing.T) {
	out, err := RunAttached(t.Context(), []string{"sh", "-c", "sleep 300 & echo $!"}, nil, nil, os.Stderr)
	require.NoError(t, err)
	pid := readPID(t, strings.NewReader(string(out)))
	assert.True(t, running(pid))
	assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestCancellingAnAttachedProgramEndsItsDescendants(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stderr, toStderr := io.Pipe()
	result := make(chan error)
	go func() {
		_, err := RunAttached(ctx, []string{"sh", "-c", "(sleep 300 & echo $! >&2; wait); true"}, nil, nil, toStderr)
		result <- err
	}()
	pid := readPID(t, stderr)
	cancel()
	require.ErrorIs(t, <-result, context.Canceled)
	assert.Eventually(t, func() bool { return !running(pid) }, time.Minute, 10*time.Millisecond)
}

func TestAnAttachedProgramEndsWhenWeAreKilled(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		_, _ = RunAttached(t.Context(), []string{"sh", "-c", "echo $$ >&2; exec sleep 300"}, nil, nil, os.Stderr)
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	stderr, err := parent.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	pid := readPID(t, stderr)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	assert.Eventually(t, func() bool { return !running(pid) }, time.Minute, 10*time.Millisecond)
}
