package repair

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// plant returns a kubeconfig with a secret in it, and the part of that secret that any spelling of it would show.
func plant(r *rand.Rand) (text, core string) {
	core = pick(r, "zqxjkvbw", "Zq9XjK7vBw", "80417395", "zq-xjkv-1")
	value := fmt.Sprintf(pick(r, "%s", "%s", "--%s", "it's %s", `"%s`, "a\n%s", "$(%s)", "*%s", "{%s}", "%s: b", "é %s #", bearer.Prefix+"%s"), core)
	written := pick(r, strconv.Quote(value), strconv.Quote(value), value) // People forget the quotes.
	words := strings.Fields(pick(r, "aws eks get-token --cluster-name orchid", "eksauth token -i orchid", "login.sh",
		"aws-vault exec ops -- heptio-authenticator-aws token -i orchid"))
	at := 1 + r.IntN(len(words))
	var fields, env string
	switch r.IntN(7) {
	case 0:
		words = slices.Insert(words, at, pick(r, "--token", "--client-secret", "--password"), written)
	case 1:
		words = slices.Insert(words, at, strconv.Quote(pick(r, "--token=", "AWS_SECRET_ACCESS_KEY=", "https://me:")+value+"@host"))
	case 2:
		words = []string{"sh", "-c", strconv.Quote("AWS_SESSION_TOKEN=" + value + " " + strings.Join(words, " "))}
	case 3:
		words = []string{strconv.Quote(strings.Join(words, " ") + " --token " + value)}
	case 4:
		env = "\n      - name: " + pick(r, "AWS_SESSION_TOKEN", "AWS_VAULT_FILE_PASSPHRASE") + "\n        value: " + written
	case 5:
		fields = "\n    " + pick(r, "token", "password", "client-key-data", "# token") + ": " + written
	default:
		fields = "\n    auth-provider:\n      config:\n        refresh-token: " + written
	}
	text = strings.Replace(withUser(orchidServer, ""), "name: u\n  user: {}", `name: "u"`+"\n  user:"+fields+
		"\n    exec:\n      apiVersion: \""+pick(r, authenticator.ExecV1Alpha1, authenticator.ExecV1, "v9", "")+"\"\n      command: "+words[0]+
		"\n      args:\n      - "+strings.Join(words[1:], "\n      - ")+"\n      env:"+env, 1)
	lines := strings.SplitAfter(text, "\n")
	line := len(lines) - 1 - r.IntN(len(lines)-8)
	switch r.IntN(8) {
	case 0:
		lines = slices.Insert(lines, line, lines[line])
	case 1:
		lines[line] = strings.TrimPrefix(lines[line], "  ")
	case 2:
		lines[line] = strings.Replace(lines[line], "\"\n", "\n", 1)
	case 3: // The name runs on, up to a quote at the end of the file.
		return strings.Replace(strings.ReplaceAll(text, `"`, ""), "name: u", `name: "u`, 1) + `"` + "\n  user: {password: 1}\n", core
	}
	return strings.Join(lines, ""), core
}

func TestAPlantedSecretIsInNoMessage(t *testing.T) {
	var failed, changed, warned int
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 4))
		text, core := plant(r)
		result, err := Mend([]byte(text), Options{Authenticator: pick(r, append(authenticator.Authenticators(), "")...)}, repairTime)
		said := fmt.Sprint(result.Changes, result.Warnings)
		if err != nil {
			said, failed = problem.Text(err), failed+1
		}
		changed, warned = changed+min(1, len(result.Changes)), warned+min(1, len(result.Warnings))
		require.NotContains(t, strings.ToLower(said), strings.ToLower(core), "seed %d:\n%s", seed, text)
	}
	require.Greater(t, min(failed, changed, warned), 500, "each kind of message is tried")
}
