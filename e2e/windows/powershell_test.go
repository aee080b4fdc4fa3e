// Package windows_test gives the commands that we offer on Windows to a real PowerShell, in its build for this machine.
// `make test-windows` gives them to cmd.exe.
package windows_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

func randomWord(r *rand.Rand) (word string) {
	pieces := []string{
		"a", "my team", "$(x)", "`n", "'", `"`, `\`, "$HOME", "%PATH%", "{a,b}", ";", "&", "|", "<", ">", "#", "!", "=", "-", "--", "é", "’", "“",
		"@", ",", ".", ":", "(", "^", "+", "1kb", "012", "1e3",
	}
	for range r.IntN(4) {
		word += pieces[r.IntN(len(pieces))]
	}
	return word
}

func TestPowerShellSplitsEachLineBackIntoItsWordsAndKeepsNoVariable(t *testing.T) {
	w := rig.NewWorld(t, rig.StartAWS(t), "pwsh")
	w.Setenv("POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "VALUE=mine")
	for _, name := range []string{"show", "show words", "cmd"} {
		require.NoError(t, os.WriteFile(filepath.Join(w.Bin, name), []byte("#!/bin/sh\nprintf '[%s]' \"$VALUE\" \"$NEW\" \"$@\"; echo\n"), 0o700))
	}
	var lines, want []string
	expect := func(line string, words ...string) {
		lines, want = append(lines, line), append(want, "["+strings.Join(words, "][")+"]")
	}
	forms := map[string]int{}
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		words, value, other := []string{randomWord(r), randomWord(r)}, "mine", ""
		command := shell.Command([]string{"show", "show", "show", "show words"}[r.IntN(4)]).Args(words...)
		if r.IntN(2) == 0 {
			value, other = "v"+randomWord(r), "1"
			command = command.WithEnv("VALUE="+value, "NEW=1")
			if r.IntN(4) == 0 {
				command = command.WithEnv("ODD {" + strings.ReplaceAll(randomWord(r), "=", "") + "}=1")
			}
		}
		line := command.ForWindows()
		forms[strings.Fields(line)[0]]++
		if inner, viaCmd := strings.CutPrefix(line, `cmd /c "`); viaCmd {
			expect(line, "mine", "", "/c", strings.TrimSuffix(inner, `"`))
		} else {
			expect(line, append([]string{value, other}, words...)...)
		}
	}
	require.Len(t, forms, 3, "each form was tried")
	expect(shell.Command("show", "$x").WithEnv("VALUE=1").DiscardOutput().ForWindows()+"\nshow", "mine", "")

	got := strings.Split(w.Run("pwsh", "-NoProfile", "-NonInteractive", "-File", w.WriteFile("pasted.ps1", strings.Join(lines, "\n"))), "\n")
	require.Len(t, got, len(want)+1)
	for i := range want {
		assert.Equal(t, want[i], got[i], lines[i])
	}
}
