package child_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

// TestMain makes this binary act as a child when its first argument names an act.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "fail":
		fmt.Printf("[%s]", os.Getenv("OURS"))
		fmt.Fprint(os.Stderr, "oops")
		os.Exit(3)
	case "flood":
		_, _ = os.Stdout.Write(make([]byte, 3<<20))
	case "echo":
		fmt.Printf("%q", os.Args[2:])
	case "finish":
		child.AskToFinish(os.Stderr)
		if conn, err := net.Dial("tcp", os.Args[2]); err == nil {
			_, _ = io.Copy(os.Stdout, conn)
		}
	case "hang":
		if _, err := net.Dial("tcp", os.Args[2]); err == nil {
			time.Sleep(time.Hour)
		}
	default:
		m.Run()
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

func TestAProgramSeesOnlyTheGivenEnvironment(t *testing.T) {
	t.Setenv("OURS", "leaked")
	out, err := child.Run(t.Context(), self(t), []string{"fail"}, nil)
	require.EqualError(t, err, "exit status 3")
	assert.Equal(t, child.Output{Stdout: []byte("[]"), Stderr: []byte("oops")}, out)
}

func TestOutputIsCapped(t *testing.T) {
	out, err := child.Run(t.Context(), self(t), []string{"flood"}, nil)
	require.NoError(t, err)
	assert.Len(t, out.Stdout, 1<<20)

	_, err = child.RunAttached(t.Context(), []string{self(t), "flood"}, nil, nil, nil)
	assert.EqualError(t, err, "it printed over 1 MiB")
}

func TestCancelEndsAProgram(t *testing.T) {
	started, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer started.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = started.Accept()
		cancel()
	}()
	_, err = child.Run(ctx, self(t), []string{"hang", started.Addr().String()}, nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestTheShellGetsItsLineWhole(t *testing.T) {
	out, err := child.RunAttachedInShell(t.Context(), `"`+self(t)+`" echo "two words" "a&b"`, nil, nil, os.Stderr)
	require.NoError(t, err)
	assert.Equal(t, `["two words" "a&b"]`, string(out))
}

func TestLaunchReportsHowAProgramEnded(t *testing.T) {
	exited, err := child.Launch(self(t), "fail")
	require.NoError(t, err)
	assert.EqualError(t, <-exited, "exit status 3")
}

func TestAProgramThatAsksToFinishOutlastsItsContext(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			time.Sleep(time.Second) // For Run to read the line.
			cancel()
			time.Sleep(time.Second)
			_, _ = io.WriteString(conn, "the answer")
		}
	}()
	out, err := child.Run(ctx, self(t), []string{"finish", listener.Addr().String()}, nil)
	require.NoError(t, err)
	assert.Equal(t, child.Output{Stdout: []byte("the answer")}, out)
}
