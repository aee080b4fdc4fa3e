//go:build unix

package doctor_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/signin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// shellProgram puts a shell script on PATH.
func (w *world) shellProgram(name, script string) {
	require.NoError(w.t, os.RemoveAll(w.programPath(name)))
	require.NoError(w.t, os.WriteFile(w.programPath(name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// awkward joins up to four runs of letters, each starting with marker, by what breaks quoting.
func awkward(random *rand.Rand, marker string) string {
	text := marker + "a"
	for i := range random.IntN(4) {
		text += oneOf(random, "'", `"`, " ", "  ", "\t", "\n", `\`, "$(false)", "`false`", ";", "&", "=", ":", "@", "/", "%", "*", "#", "é", "<", "' '") +
			fmt.Sprint(marker, i)
	}
	return text
}

func TestAPlantedSecretIsInNoOutput(t *testing.T) {
	const marker = "hunter"
	// The token program repeats all that it was given, as a script under `set -x` would.
	const echo = `printf '%s\n' "$@" "$VAULT_TOKEN" "$AWS_VAULT_FILE_PASSPHRASE" "$DD_API_KEY" "$SOME_PROXY" >&2; `
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 10))
			w, planted := newWorld(t), awkward(random, marker)
			block := w.user.Exec
			name := oneOf(random, "VAULT_TOKEN", "AWS_VAULT_FILE_PASSPHRASE", "DD_API_KEY")
			flag := oneOf(random, "--token", "--client-secret", "--password", "--api-key")
			inShell := func(line string) {
				block.Command, block.Args = "/bin/sh", []string{oneOf(random, "-c", "-ec"), line}
			}
			address := "http://" + url.UserPassword("ann", planted).String() + "@127.0.0.1:1"
			oneOf(random,
				func() { t.Setenv(name, planted) },
				func() { block.Env = append(block.Env, authenticator.EnvVar{Name: name, Value: planted}) },
				func() { block.Env = append(block.Env, authenticator.EnvVar{Name: name + "=" + planted}) },
				func() {
					block.Env = append(block.Env, authenticator.EnvVar{Name: "SOME_PROXY", Value: "ann:" + planted + "@proxy"})
				},
				func() { block.Args = append(block.Args, flag, planted) },
				func() { block.Args = append(block.Args, flag+"="+planted) },
				func() {
					block.Command, block.Args = "/usr/bin/env", append([]string{name + "=" + planted, "aws"}, block.Args...)
				},
				func() { inShell(shell.Command("aws").WithEnv(name + "=" + planted).String()) },
				func() { inShell(shell.Command("aws", flag, planted).String()) },
				func() { inShell(shell.Command("aws", flag+"="+planted).String()) },
				func() { inShell(shell.Command("export", name+"="+planted).String() + "; aws") },
				func() { block.Command = shell.Command("$HOME/aws", flag, planted).String() },
				func() { w.entry.ProxyURL = address },
				func() { w.entry.Server = address },
				func() { w.user.Token = planted },
				func() { w.user.Password = planted },
			)()
			w.shellProgram("aws", echo+oneOf(random,
				"exit 1", "echo no credentials >&2; exit 1", "echo enter the MFA code >&2; exit 1", "echo '"+w.printToken("orchid").Stdout+"'", "echo '"+w.printToken("fern").Stdout+"'",
				`echo "$VAULT_TOKEN" "$@"`))
			w.secrets = append(w.secrets, marker)
			w.examine()

			survey, err := doctor.RunAll(t.Context(), w.options, func(int, int) {})
			require.NoError(t, err)
			text, err := json.Marshal(survey)
			require.NoError(t, err)
			assert.NotContains(t, string(text), marker)
			if err := signin.Verify(t.Context(), w.config); err != nil {
				assert.NotContains(t, problem.Text(err), marker)
			}
		})
	}
}

// paste has a real shell run a fix's command, with programs that print what they get. It returns the value of $NOTE,
// then the program's name and arguments.
func (w *world) paste(fix string) []string {
	for _, program := range []string{"aws", "eksauth", "kubectl"} {
		w.shellProgram(program, `printf '%s\0' "$NOTE$AWS_PROFILE" `+program+` "$@" >&2`)
	}
	_, command, _ := strings.Cut(fix, "\n")
	out, err := exec.CommandContext(w.t.Context(), "/bin/sh", "-c", command).CombinedOutput()
	require.NoError(w.t, err, "%s\n%s", command, out)
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

var firstCommand = regexp.MustCompile(`(?m)^ +(?:NOTE=|AWS_PROFILE=|eksauth [a-z-]+ |kubectl config )(?:.*\\\n)*.*`)

func TestAShellSplitsEachCommandBackIntoItsWords(t *testing.T) {
	for seed := range uint64(84) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 11))
			w := newWorld(t)
			context, cluster, user, value := awkward(random, "context"), awkward(random, "cluster"), awkward(random, "user"), awkward(random, "value")
			w.config.CurrentContext, w.config.Contexts[0].Name = context, context
			w.config.Clusters[0].Name, w.config.Contexts[0].Context.Cluster = cluster, cluster
			w.config.Users[0].Name, w.config.Contexts[0].Context.User = user, user
			file := strings.NewReplacer("/", "", "\n", "").Replace(awkward(random, "file"))
			path, block := filepath.Join(w.home, file), w.user.Exec

			var want []string
			switch seed % 7 {
			case 0:
				w.config.CurrentContext = ""
				want = []string{"", "kubectl", "config", "use-context", context, "--kubeconfig", path}
			case 1:
				w.config.Users, w.entry.Server = nil, eksEndpoint
				want = []string{"", "eksauth", "update-kubeconfig", "--name", "CLUSTER", "--region", "eu-west-1", "--alias", context, "--kubeconfig", path}
			case 2:
				block.Args, block.Env = append(block.Args, "--profile", value), []authenticator.EnvVar{{Name: "NOTE", Value: value}}
				w.shellProgram("aws", "exit 1")
				want = slices.Concat([]string{value, "aws"}, block.Args)
			case 3:
				block.APIVersion = authenticator.ExecV1Alpha1
				want = []string{"", "eksauth", "repair", "--write", path}
			case 4:
				block.Args = append(block.Args, "--profile", value)
				w.shellProgram("aws", "echo the SSO session has expired >&2; exit 1")
				want = []string{"", "eksauth", "login", "--profile", value}
			case 5:
				w.entry.TLSServerName = "other.test"
				want = []string{"", "kubectl", "config", "set-cluster", cluster, "--tls-server-name", "127.0.0.1", "--kubeconfig", path}
			case 6:
				block.Env, w.entry.CertificateAuthorityData = []authenticator.EnvVar{{Name: "AWS_PROFILE", Value: value}}, w.otherCA()
				want = []string{value, "eksauth", "update-kubeconfig", "--name", "orchid", "--region", "eu-west-1", "--authenticator", "awsCli",
					"--alias", context, "--user-alias", user, "--keep-context", "--kubeconfig", path}
			}
			w.options.Kubeconfig = w.save(file, w.config)
			checks := w.examine().Checks
			failure := checks[slices.IndexFunc(checks, func(c doctor.Check) bool { return c.Status == doctor.Fail })]
			assert.Equal(t, want, w.paste(failure.Fix), line(failure))

			var text strings.Builder
			require.NoError(t, doctor.Report{Checks: []doctor.Check{failure}}.WriteText(&text, false))
			_, printed, _ := strings.Cut(text.String(), "\n")
			assert.Equal(t, want, w.paste(printed))

			// Under --all a long command is continued over several lines. One with a line break in it is left out.
			if seed%7 != 0 && !strings.Contains(strings.Join(want, ""), "\n") {
				text.Reset()
				survey := doctor.Survey{Contexts: []doctor.ContextReport{{Name: "one", Status: doctor.Fail, Report: doctor.Report{Checks: []doctor.Check{failure}}}}}
				require.NoError(t, survey.WriteText(&text, false))
				if command := firstCommand.FindString(text.String()); strings.Contains(text.String(), "doctor NAME") {
					assert.Empty(t, command)
				} else {
					assert.Equal(t, want, w.paste("\n"+command), text.String())
				}
			}
		})
	}
}

func TestWhatGoesToAnUnknownProgramIsHidden(t *testing.T) {
	const token = "aws eks get-token --cluster-name orchid --region eu-west-1"
	for words, want := range map[string]string{
		"sign-in|-p|hunter2":      `sign-in -p '[hidden]' >`,
		"sign-in|-phunter2":       `sign-in '-p[hidden]' >`,
		"sign-in|--pw=hunter2|-v": `sign-in '--pw=[hidden]' -v >`,
		"sign-in|ann|hunter2":     `sign-in '[hidden]' '[hidden]' >`,
		"sign-in|ann:hunter2==":   `sign-in '[hidden]' >`,
		"sign-in|-p|hunter2|--|" + strings.ReplaceAll(token, " ", "|"): `sign-in -p '[hidden]' -- ` + token,
		"/bin/sh|-c|sign-in -p 'hunter2' && " + token:                  `/bin/sh -c '[hidden]' >`,
		"/bin/sh|-c|PW=hunter2 sign-in":                                `/bin/sh -c '[hidden]' >`,
		"aws|eks|get-token|--cluster-name|orchid|-p|hunter2":           `aws eks get-token --cluster-name orchid -p '[hidden]' >`,
		"sign-in -p hunter2|--quiet":                                   `install sign-in [hidden]`,
	} {
		w := newWorld(t)
		w.secrets = append(w.secrets, "hunter")
		w.shellProgram("sign-in", `echo "refused: $2 $* $PIN $PW" >&2; exit 1`)
		w.shellProgram("aws", `echo "$*" >&2; exit 1`)
		command := strings.Split(words, "|")
		w.user.Exec.Command, w.user.Exec.Args = command[0], command[1:]
		if command[0] != "aws" {
			w.user.Exec.Env = []authenticator.EnvVar{{Name: "PIN", Value: "hunter3"}}
		}
		w.nameByARN()
		assert.Contains(t, firstFault(w.examine()).Fix, want)
		assert.NotContains(t, w.survey(), "hunter")
		assert.NotContains(t, problem.Text(signin.Verify(t.Context(), w.config)), "hunter")
	}
}
