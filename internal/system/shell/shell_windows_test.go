package shell

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

// TestMain makes this binary, under the name show.exe, print $VALUE and its arguments.
func TestMain(m *testing.M) {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "show") {
		_ = json.NewEncoder(os.Stdout).Encode(append([]string{os.Getenv("VALUE")}, os.Args[1:]...))
		return
	}
	m.Run()
}

func installShow(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	program, err := os.ReadFile(self)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "show.exe"), program, 0o700))
	t.Setenv("PATH", dir+";"+os.Getenv("PATH"))
	t.Chdir(dir)
}

// paste gives cmd.exe one line, and returns what each run of show printed.
func paste(t *testing.T, line string) (shown [][]string) {
	out, err := child.RunAttachedInShell(t.Context(), line, nil, nil, os.Stderr)
	require.NoError(t, err, line)
	for printed := range strings.Lines(string(out)) {
		var words []string
		require.NoError(t, json.Unmarshal([]byte(printed), &words), line)
		shown = append(shown, words)
	}
	return shown
}

// PowerShell judges the same forms in e2e/windows.
func TestCmdSplitsALineThatNamesNoShellBackIntoItsWords(t *testing.T) {
	installShow(t)
	var judged int
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		words := []string{"x" + randomWord(r), "x" + randomWord(r)}
		line := Command("show").Args(words...).String()
		if !strings.HasSuffix(line, powerShellLabel) {
			judged++
			assert.Equal(t, [][]string{{"", words[0], words[1]}}, paste(t, line), line)
		}
	}
	assert.Greater(t, judged, 10)
}

func TestCmdKeepsNoVariableOfALine(t *testing.T) {
	installShow(t)
	t.Setenv("VALUE", "mine")
	line := Command("show", "--profile", "ops").WithEnv(`VALUE=C:\My Files\config`, "OTHER=1")
	assert.Equal(t, [][]string{{`C:\My Files\config`, "--profile", "ops"}, {"mine"}}, paste(t, line.String()+" & show"))
	assert.Empty(t, paste(t, line.DiscardOutput().String()))
}

func TestCmdUnsetsVariables(t *testing.T) {
	installShow(t)
	t.Setenv("VALUE", "mine")
	_, forCmd, _ := strings.Cut(Unset("OTHER", "VALUE"), "\n")
	require.NoError(t, os.WriteFile("pasted.cmd", []byte("@echo off\r\n"+forCmd+"\r\nshow\r\n"), 0o600))
	assert.Equal(t, [][]string{{""}}, paste(t, "pasted.cmd"))
}
