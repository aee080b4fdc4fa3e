package doctor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/cli"
)

// program is how a copy of the test binary behaves when it stands in for another program. That needs no shell, so it
// works on Windows too.
type program struct {
	Stdout string
	// Stderr has its $VARIABLES expanded.
	Stderr string
	Exit   int
	Hangs  bool
	// IsEksauth makes it the real CLI.
	IsEksauth bool
}

func fails(stderr string) program { return program{Stderr: stderr + "\n", Exit: 1} }

// binary is the copy that each stand-in is a link to. Windows would not delete a link to the one that is running.
var binary string

func TestMain(m *testing.M) {
	self, err := os.Executable()
	must(err)
	if text, err := os.ReadFile(self + ".json"); err == nil {
		var p program
		must(json.Unmarshal(text, &p))
		os.Exit(p.run(self))
	}
	folder, err := os.MkdirTemp("", "doctor")
	must(err)
	defer os.RemoveAll(folder)
	code, err := os.ReadFile(self)
	must(err)
	binary = filepath.Join(folder, "binary")
	must(os.WriteFile(binary, code, 0o700))
	must(os.Setenv("GORACE", "atexit_sleep_ms=0")) // Else each stand-in would take a second to exit.
	m.Run()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (p program) run(self string) int {
	log, err := os.OpenFile(self+".log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(err)
	_, err = fmt.Fprintln(log, os.Getenv(authenticator.ExecInfoVariable), os.Args[1:])
	must(err)
	if p.IsEksauth {
		return cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	}
	fmt.Print(p.Stdout)
	fmt.Fprint(os.Stderr, os.ExpandEnv(p.Stderr))
	if p.Hangs {
		time.Sleep(time.Hour)
	}
	return p.Exit
}

func (w *world) programPath(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(w.home, name)
}

// program puts a stand-in on PATH.
func (w *world) program(name string, p program) {
	path := w.programPath(name)
	text, err := json.Marshal(p)
	require.NoError(w.t, err)
	require.NoError(w.t, os.WriteFile(path+".json", text, 0o600))
	require.NoError(w.t, os.RemoveAll(path))
	require.NoError(w.t, os.Link(binary, path))
}

// script has the exec block run a program that doctor knows nothing of.
func (w *world) script(p program) {
	w.program("sign-in", p)
	w.user.Exec.Command, w.user.Exec.Args = "sign-in", nil
}

// useEksauth has the exec block run the real CLI, with more flags.
func (w *world) useEksauth(flags ...string) {
	w.program("eksauth", program{IsEksauth: true})
	w.user.Exec.Command, w.user.Exec.Args = "eksauth", append(w.user.Exec.Args, flags...)
}

// runs returns a line for each time that a stand-in was run, with what it was asked.
func (w *world) runs(name string) []string {
	text, _ := os.ReadFile(w.programPath(name) + ".log") // One that never ran has no log.
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
}
