package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso/browser"
)

const (
	page        = "https://oidc.example.com/authorize?a=1&b=%2F%s"
	logVariable = "BROWSER_TEST_LOG"
)

// TestMain also serves as every browser. It notes its name and arguments, and fails if FAILING lists its name.
func TestMain(m *testing.M) {
	if os.Getenv(logVariable) == "" {
		os.Exit(m.Run())
	}
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	log, err := os.OpenFile(os.Getenv(logVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(log, strings.Join(append([]string{name}, os.Args[1:]...), "|"))
	}
	if err != nil || strings.Contains(os.Getenv("FAILING"), name) {
		os.Exit(3)
	}
}

// install makes PATH hold just these browsers, and returns the function that reads their log.
func install(t *testing.T, names ...string) (ran func() string) {
	bin := t.TempDir()
	self, err := os.ReadFile(os.Args[0])
	require.NoError(t, err)
	for _, name := range names {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), self, 0o700))
	}
	for name, value := range map[string]string{"PATH": bin, logVariable: filepath.Join(bin, "log"), "BROWSER": "", "WSL_DISTRO_NAME": "", "WSL_INTEROP": ""} {
		t.Setenv(name, value)
	}
	return func() string {
		log, _ := os.ReadFile(filepath.Join(bin, "log"))
		_ = os.Remove(filepath.Join(bin, "log"))
		return strings.ReplaceAll(strings.TrimSpace(string(log)), page, "PAGE")
	}
}

func TestBROWSER(t *testing.T) {
	ran := install(t, "fox", "my fox", "broken")
	t.Setenv("FAILING", "broken")
	for list, want := range map[string]string{
		"fox":                        "fox|PAGE",
		"my fox":                     "my fox|PAGE",
		"fox --private %s":           "fox|--private|PAGE",
		`"my fox" --app=%s 'a b' &`:  "my fox|--app=PAGE|a b",
		"missing::broken:fox:my fox": "broken|PAGE\nfox|PAGE",
		"fox 'unclosed %s:fox -n %s": "fox|-n|PAGE",
	} {
		t.Setenv("BROWSER", strings.ReplaceAll(list, ":", string(filepath.ListSeparator)))
		require.NoError(t, browser.Open(t.Context(), page), list)
		assert.Equal(t, want, ran(), list)
	}
	assert.ErrorContains(t, browser.Open(t.Context(), "file:///etc/passwd"), "not that of a web page")
	assert.Empty(t, ran())
}

func TestTheSystemsBrowserComesLast(t *testing.T) {
	opener := map[string]string{"darwin": "open", "windows": "rundll32"}[runtime.GOOS]
	if opener == "" {
		opener = "xdg-open"
	}
	ran := install(t, opener)
	t.Setenv("BROWSER", "missing")
	require.NoError(t, browser.Open(t.Context(), page))
	assert.Regexp(t, "^"+opener+`\|.*PAGE$`, ran())

	t.Setenv("FAILING", opener)
	assert.Regexp(t, `^"missing" was not found, "`+opener+`.*" failed \(exit status 3\)$`, browser.Open(t.Context(), page))
}
