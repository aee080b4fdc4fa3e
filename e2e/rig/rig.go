// Package rig runs the real Pulumi CLI, Kubernetes provider, API server, token verifier and AWS CLI
// on loopback. Only AWS itself is a stand-in.
//
// Every child's environment is built from nothing, so no test can pick up the developer's
// credentials, cluster or Pulumi login. A missing tool is installed, or the test fails: none skips.
package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// TB is the part of testing.TB that the rig needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Scope is a TB for what outlives one test: a TestMain, a benchmark or the demo.
type Scope struct {
	mu       sync.Mutex
	cleanups []func()
}

// Helper does nothing.
func (*Scope) Helper() {}

// Fatalf cleans up and ends the process.
func (s *Scope) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	s.Close()
	os.Exit(1)
}

// Cleanup adds something for Close to do.
func (s *Scope) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// TempDir makes a folder that Close removes.
func (s *Scope) TempDir() string {
	dir, err := os.MkdirTemp("", "eksauth-")
	must(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Close runs the cleanups, the newest first.
func (s *Scope) Close() {
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

func must(tb TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatalf("rig: %v", err)
	}
}

// Root returns the path of something in the checkout.
func Root(elements ...string) string {
	return filepath.Join(append([]string{checkout}, elements...)...)
}

// checkout is the folder that holds e2e. Tests and benchmarks start inside it, so it is found before any of them moves.
var checkout = func() string {
	for folder, _ := os.Getwd(); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "e2e", "go.mod")); err == nil {
			return folder
		}
	}
	return ""
}()

// Tool returns the path of one of our two binaries, freshly built, or of a tool that
// e2e/tools/install.sh knows.
func Tool(tb TB, name string) string {
	tb.Helper()
	if name == "eksauth" || name == "pulumi-resource-eksauth" {
		Make(tb, "build")
		return Root("bin", name)
	}
	return prepare(tb, Root("e2e", "tools", "install.sh"), name)
}

// Make makes a target of the Makefile, once in this process.
func Make(tb TB, target string) {
	tb.Helper()
	prepare(tb, "make", "--silent", "--directory", Root(), target)
}

// startEnv is the environment from before any test changed it. Only builds and installs see it.
var startEnv = os.Environ()

var prepared sync.Map

// prepare runs a build or an install once, and returns what it printed. Test packages run side by
// side, so they take turns.
func prepare(tb TB, words ...string) string {
	tb.Helper()
	once, _ := prepared.LoadOrStore(strings.Join(words, " "), sync.OnceValues(func() (string, error) {
		if err := os.MkdirAll(Root("bin"), 0o755); err != nil {
			return "", err
		}
		lock := flock.New(Root("bin", ".rig.lock"))
		if err := lock.Lock(); err != nil {
			return "", err
		}
		defer lock.Close()
		var stdout bytes.Buffer
		command := exec.Command(words[0], words[1:]...)
		command.Env, command.Stdout, command.Stderr = startEnv, &stdout, os.Stderr
		if err := command.Run(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", command, err, &stdout)
		}
		return strings.TrimSpace(stdout.String()), nil
	}))
	output, err := once.(func() (string, error))()
	must(tb, err)
	return output
}

// BuildPlugin builds the plugin as another version, and returns its path.
func BuildPlugin(tb TB, version string) string {
	tb.Helper()
	prepare(tb, "make", "--silent", "--directory", Root(), "build", "VERSION="+version, "BIN="+filepath.Join("bin", version), "COMMANDS=pulumi-resource-eksauth")
	return Root("bin", version, "pulumi-resource-eksauth")
}

// BuildHelper builds the Go program in a folder of the checkout, once in this process, and returns its path.
func BuildHelper(tb TB, folder ...string) string {
	tb.Helper()
	path := Root("bin", folder[len(folder)-1])
	prepare(tb, "go", "-C", Root(folder...), "build", "-o", path, ".")
	return path
}
