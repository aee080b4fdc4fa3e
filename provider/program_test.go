package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMain lets a copy of the test binary be a fakeProgram, since Windows runs no shell script.
func TestMain(m *testing.M) {
	if self, err := os.Executable(); err == nil {
		if script, err := os.ReadFile(self + ".script"); err == nil {
			os.Exit(actAsProgram(self, script))
		}
	}
	// A move waits for the new cluster, and the tests' clusters have EKS host names. None may be asked for.
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the tests have no DNS")
	}}
	os.Exit(m.Run())
}

// behaviour is what a fakeProgram does.
type behaviour struct {
	// In Stderr, $NAME stands for a variable and $* for the arguments.
	Stdout, Stderr string
	ExitCode       int
	// HangOn is an address that the program connects to. It then does nothing until that connection ends.
	HangOn string
}

func actAsProgram(self string, script []byte) int {
	var does behaviour
	runs, err := os.OpenFile(self+".runs", os.O_APPEND|os.O_WRONLY, 0)
	if err != nil || json.Unmarshal(script, &does) != nil {
		panic("the fake program's files are damaged")
	}
	defer runs.Close()
	_, _ = fmt.Fprintln(runs, os.Getenv("KUBERNETES_EXEC_INFO"))
	if does.HangOn != "" {
		connection, err := net.Dial("tcp", does.HangOn)
		if err != nil {
			panic(err)
		}
		_, _ = io.Copy(io.Discard, connection)
	}
	fmt.Print(does.Stdout)
	fmt.Fprint(os.Stderr, os.Expand(does.Stderr, func(name string) string {
		if name == "*" {
			return strings.Join(os.Args[1:], " ")
		}
		return os.Getenv(name)
	}))
	return does.ExitCode
}

// fakeProgram stands where the AWS CLI or a credential_process would, and records its runs.
type fakeProgram struct {
	t    *testing.T
	path string
}

func newFakeProgram(t *testing.T, name string, does behaviour) fakeProgram {
	program := fakeProgram{t: t, path: filepath.Join(t.TempDir(), executableName(name))}
	self, err := os.Executable()
	require.NoError(t, err)
	binary, err := os.ReadFile(self)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(program.path, binary, 0o700))
	program.set(does)
	return program
}

func executableName(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// set changes what the program does, and forgets its runs.
func (p fakeProgram) set(does behaviour) {
	script, err := json.Marshal(does)
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(p.path+".script", script, 0o600))
	require.NoError(p.t, os.WriteFile(p.path+".runs", nil, 0o600))
}

// runs returns the exec info of each run.
func (p fakeProgram) runs() []string {
	text, err := os.ReadFile(p.path + ".runs")
	require.NoError(p.t, err)
	return strings.Fields(string(text))
}
