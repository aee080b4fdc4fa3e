package shell

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func randomWord(r *rand.Rand) string {
	pieces := []string{
		"a", "my team", "$(touch ran)", "`touch ran`", "'", `"`, `\`, "\n", "\t", "$HOME", "~", "*", "?", "[a]", "{a,b}", ";", "&", "|", ">", "#", "!", "=", "-", "é", "’",
		"%PATH%", "^", "<", "(", ")", ",", "@", "“",
	}
	var word string
	for range r.IntN(4) {
		word += pieces[r.IntN(len(pieces))]
	}
	return word
}

func TestAWindowsLineTakesThePlainestFormThatHoldsItsWords(t *testing.T) {
	login := Command("eksauth", "login")
	for want, line := range map[string]Line{
		`kubectl config use-context "my team's" me@example.com`:                                                  Command("kubectl", "config", "use-context", "my team's", "me@example.com"),
		`cmd /c "set AWS_PROFILE=ops&& eksauth login >NUL"`:                                                      login.WithEnv("AWS_PROFILE=ops").DiscardOutput(),
		`& 'C:\Program Files\aws.exe' C:\plain '$(x)' # in PowerShell`:                                           Command(`C:\Program Files\aws.exe`, `C:\plain`, "$(x)"),
		`& { $old = $env:A; try { $env:A = 'b&c'; & eksauth login } finally { $env:A = $old } } # in PowerShell`: login.WithEnv("A=b&c"),
	} {
		assert.Equal(t, want, line.ForWindows())
	}
}
