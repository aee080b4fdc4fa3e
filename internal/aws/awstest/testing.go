package awstest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// New starts a stand-in that closes when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	s, err := Start()
	if err != nil {
		tb.Fatalf("starting the stand-in for AWS: %v", err)
	}
	tb.Cleanup(s.Close)
	return s
}

// Isolate points this process at the stand-in until the test ends. It unsets every variable that could carry the
// developer's own credentials, cluster or proxy, and returns a new, empty home folder. The test cannot be parallel.
func (s *Server) Isolate(tb testing.TB) (home string) {
	tb.Helper()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		upper := strings.ToUpper(name)
		for _, prefix := range []string{"AWS_", "EKSAUTH_", "KUBE", "XDG_", "HTTP_PROXY", "HTTPS_PROXY", "DEFAULT_ROLE"} {
			if strings.HasPrefix(upper, prefix) {
				Unsetenv(tb, name)
			}
		}
	}
	home = tb.TempDir()
	Setenv(tb, s.Env()...)
	Setenv(tb, "HOME="+home, "USERPROFILE="+home, "LocalAppData="+filepath.Join(home, "AppData", "Local"),
		"AppData="+filepath.Join(home, "AppData", "Roaming"))
	return home
}

// Setenv sets NAME=value pairs, such as those of Keys.Env, until the test ends.
func Setenv(tb testing.TB, pairs ...string) {
	tb.Helper()
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		tb.Setenv(name, value)
	}
}

// Unsetenv removes variables until the test ends.
func Unsetenv(tb testing.TB, names ...string) {
	tb.Helper()
	for _, name := range names {
		tb.Setenv(name, "") // Registers the old value for restoring.
		if err := os.Unsetenv(name); err != nil {
			tb.Fatal(err)
		}
	}
}
