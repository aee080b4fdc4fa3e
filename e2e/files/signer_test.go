package files_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// entryWith returns the AWS CLI's three entries for orchid, with another exec block. Each of env is NAME=value.
func entryWith(command, args string, env ...string) string {
	var items []string
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		items = append(items, fmt.Sprintf("{name: %s, value: %q}", name, value))
	}
	user := execBlock("v1beta1", command, args+", --cluster-name, orchid, --region, eu-west-1", ", env: ["+strings.Join(items, ", ")+"]")
	name := fmt.Sprintf("%q", orchid.ARN)
	return strings.NewReplacer(": kubernetes", ": "+name, ": aws\n", ": "+name+"\n", ": aws}", ": "+name+"}").Replace(kubeconfigWith(user))
}

var (
	saidOfTheEntry = regexp.MustCompile(`(?:now|") signs with (.*)(?:; it used|, and not with) `)
	saidOfTheShell = regexp.MustCompile(`in this shell, kubectl signs with (.*), and not with `)
)

func TestWhatIsSaidOfTheNewSignerIsWhoKubectlSignsInAs(t *testing.T) {
	users, credentials := map[string]awstest.Keys{}, ""
	for _, name := range []string{"default", "ro", "admin", "in-entry"} {
		users[name] = aws.AddUser(awstest.User{Name: "said-" + name})
		credentials += "[" + name + "]\n" + users[name].INI()
	}
	keys := users["in-entry"]
	shortKeys := []string{"AWS_ACCESS_KEY=" + keys.AccessKeyID, "AWS_SECRET_KEY=" + keys.SecretAccessKey}
	entryEnvs := [][]string{nil, {"AWS_PROFILE=admin"}, keys.Env(), shortKeys, append(shortKeys, "AWS_PROFILE=ro")}
	requests := []struct{ variable, flag string }{{}, {flag: "ro"}, {variable: "ro"}}

	for _, verb := range []string{"token", "eks, get-token"} {
		for _, shellHasKeys := range []bool{false, true} {
			t.Run(fmt.Sprint(verb, ", keys in the shell: ", shellHasKeys), func(t *testing.T) {
				t.Parallel()
				l := newLaptop(t)
				l.WriteFile(".aws/credentials", credentials)
				meaning := map[string]string{
					`profile "ro"`: users["ro"].ARN, "the keys in its env": keys.ARN, "the default credentials": aws.Developer.ARN,
				}
				if !shellHasKeys {
					l.DropKeys()
					meaning["the default credentials"] = users["default"].ARN
				}
				changes := 0
				for _, env := range entryEnvs {
					l.save(entryWith("eksauth", verb, env...))
					before := l.whoami()
					for _, request := range requests {
						l.save(entryWith("eksauth", verb, env...))
						command := l.Command("eksauth", updateArgs()...)
						if request.flag != "" {
							command.Args = append(command.Args, "--profile", request.flag)
						} else if request.variable != "" {
							command.Env = append(command.Env, "AWS_PROFILE="+request.variable)
						}
						output := rig.Capture(t, command)
						require.Zero(t, output.ExitCode, output)

						// Where nothing is said, the profile that a flag asked for signs, or else whoever did before.
						want := cmp.Or(users[request.flag].ARN, before)
						if said := saidOfTheEntry.FindStringSubmatch(output.Stderr); said != nil {
							want, changes = meaning[said[1]], changes+1
						}
						if said := saidOfTheShell.FindStringSubmatch(output.Stderr); said != nil {
							require.Equal(t, "the keys in the environment", said[1])
							want = aws.Developer.ARN
						}
						assert.Equal(t, want, l.whoami(), "entry env %v, asked %+v, said:\n%s", env, request, output.Stderr)
					}
				}
				assert.Greater(t, changes, len(entryEnvs), "too few cases change the signer")
			})
		}
	}
}

func TestATeammateWithOnlyALoginAddsACluster(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.DropKeys()
	l.Setenv("AWS_PROFILE=left-over")
	l.WriteFile(".aws/config", awstest.SSOSessionINI("work")+"[profile left-over]\nregion = us-east-1\n")
	aws.SetSSORoles(awstest.RoleARN("Developer"))
	_, err := aws.StoreSSOLogin(l.Home, "work", time.Hour)
	require.NoError(t, err)

	l.update("--sso-session", "work", "--sso-account", awstest.Account, "--sso-role", "Developer", "--auto-login")
	l.Unsetenv("AWS_PROFILE")
	assert.Contains(t, l.whoami(), "assumed-role/Developer/")
	assert.NotContains(t, read(t, l.config), "left-over")
}

func TestAFullPathKeepsAClientOnABarePATHWorking(t *testing.T) {
	t.Parallel()
	l, program := newLaptop(t), rig.Tool(t, "eksauth")
	desktop := rig.NewWorld(t, aws, "kubectl")
	signsIn := func() bool {
		return desktop.Try("kubectl", "auth", "whoami", "--kubeconfig", l.config).ExitCode == 0
	}
	l.update()
	require.False(t, signsIn(), "the bare name must fail, or this test shows nothing")

	l.update("--command", program)
	assert.True(t, signsIn(), "--command")
	l.update()
	assert.True(t, signsIn(), "an update")
	l.update("--alias", "deploy", "--role-arn", deployer)
	assert.True(t, signsIn(), "another context, with a user of its own")
	l.Run("eksauth", "repair", "--write", "--authenticator", "eksauth")
	assert.True(t, signsIn(), "repair")

	l.save(entryWith("/usr/local/bin/aws", "eks, get-token"))
	for _, args := range [][]string{{"repair", "--authenticator", "eksauth"}, updateArgs("--dry-run")} {
		assert.Contains(t, l.Try("eksauth", args...).Stderr, "the path /usr/local/bin/aws gave way to the name eksauth")
	}
	// The path is relative to the working folder, which is not the kubeconfig's.
	l.Run("/bin/sh", "-c", `/bin/mkdir tools && /bin/ln -s "$0" tools/eksauth`, program)
	l.Run("eksauth", "repair", "--write", "--authenticator", "eksauth", "--command", "tools/eksauth")
	assert.True(t, signsIn(), "repair --command")
}
