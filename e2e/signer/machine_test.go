// Package signer_test holds who signs to the real AWS CLI and the real aws-iam-authenticator, over generated setups.
package signer_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// Every identity is called OWNER-SOURCE, so a result says whose settings gave it. An owner is a profile or one of these.
const (
	exported = "env"
	ambient  = "machine"
)

var owners = []string{"default", "p", "base", "hop", "other", exported, ambient}

// machine is a home folder on which every source of credentials works, and gives an identity of its own.
type machine struct {
	*rig.World
	t    *testing.T
	keys map[string]awstest.Keys
	// container holds the variables of a pod's agent.
	container []string
}

func newMachine(t *testing.T, tools ...string) *machine {
	aws := rig.StartAWS(t)
	m := &machine{World: rig.NewWorld(t, aws, append(tools, "eksauth")...), t: t, keys: map[string]awstest.Keys{}}
	m.DropKeys()
	// Plain HTTP is quicker. The proxy must stay: aws-iam-authenticator ignores the endpoint when it gets credentials.
	m.Setenv(aws.Env()...)
	m.Setenv("BOTO_CONFIG=~/.boto", "AWS_MAX_ATTEMPTS=1", "XDG_CACHE_HOME="+filepath.Join(m.Home, "cache"))
	m.Link("sh", "/bin/sh")

	var ssoRoles []string
	for _, owner := range owners {
		for _, source := range []string{"role", "web"} {
			aws.AddRole(awstest.Role{ARN: awstest.RoleARN(owner + "-" + source), WebIdentityToken: "oidc"})
		}
		ssoRoles = append(ssoRoles, awstest.RoleARN(owner+"-sso"))
		login, err := aws.AddConsoleLogin(awstest.RoleARN(owner+"-console"), time.Hour)
		require.NoError(t, err)
		m.WriteFile(fmt.Sprintf(".aws/login/cache/%x.json", sha256.Sum256([]byte(consoleSession(owner)))), string(login))
	}
	aws.SetSSORoles(ssoRoles...)
	for _, name := range []string{"corp", awstest.StartURL} {
		_, err := aws.StoreSSOLogin(m.Home, name, time.Hour)
		require.NoError(t, err)
	}
	aws.SetInstanceRole(awstest.RoleARN(ambient + "-instance"))
	address, authorization := aws.AddContainer(awstest.RoleARN(ambient + "-container"))
	m.container = []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + address, "AWS_CONTAINER_AUTHORIZATION_TOKEN=" + authorization}
	m.WriteFile("jwt", "oidc")
	// The helper notes the arguments that it got, and prints the file that the first names.
	helper := m.WriteFile("key tools/helper", `#!/bin/sh
printf '<%s>' "$@" >>"$HOME/helper.log"; echo >>"$HOME/helper.log"
read -r answer <"$HOME/$1" && echo "$answer"
`)
	require.NoError(t, os.Chmod(helper, 0o700))
	m.Link("helper", helper)
	return m
}

func consoleSession(owner string) string { return "arn:aws:iam::" + awstest.Account + ":user/" + owner }

// keysOf returns an identity's keys, which are a session's or a user's.
func (m *machine) keysOf(name string, session bool) awstest.Keys {
	id := fmt.Sprint(name, session)
	if _, made := m.keys[id]; !made && session {
		m.keys[id] = m.AWS.AddSession(awstest.RoleARN(name), "saved", 12*time.Hour)
	} else if !made {
		m.keys[id] = m.AWS.AddUser(awstest.User{Name: name})
	}
	return m.keys[id]
}

// setup is what one user has: files under the home folder, variables, and flags.
type setup struct {
	files      map[string]string
	env, flags []string
}

func (s setup) String() string {
	var text strings.Builder
	for name, content := range s.files {
		fmt.Fprintf(&text, "--- %s\n%s\n", name, content)
	}
	return fmt.Sprintf("%s--- %q\n--- %q", &text, s.env, s.flags)
}

// outcome is who signed, and how that came about. Signer is "" if nobody did, or STS refuses the token.
type outcome struct {
	Signer string
	Steps  []string
	stderr string
}

// madeUpName matches the session names that the programs choose when the settings give none.
var madeUpName = regexp.MustCompile(`botocore-session-\d+|aws-go-sdk-\d+|EKSGetTokenAuth|\b\d{19}\b`)

// try puts a setup in place, with nothing cached, and sees what a token program makes of it.
func (m *machine) try(s setup, program func(env []string) rig.Output) outcome {
	m.t.Helper()
	for name, content := range s.files {
		defer os.Remove(m.WriteFile(name, content))
	}
	for _, leftover := range []string{"cache", ".aws/cli", "helper.log"} {
		require.NoError(m.t, os.RemoveAll(filepath.Join(m.Home, leftover)))
	}
	m.AWS.ResetCalls()
	output := program(append(m.Environ(), s.env...))

	log, _ := os.ReadFile(filepath.Join(m.Home, "helper.log"))
	result := outcome{Steps: slices.Collect(strings.Lines(string(log))), stderr: output.Stderr}
	for _, call := range m.AWS.Calls("") {
		if strings.HasPrefix(call.Action, "AssumeRole") || call.Action == "GetRoleCredentials" {
			call.Params.Del("Version")
			result.Steps = append(result.Steps, madeUpName.ReplaceAllString(fmt.Sprintf("%s %q", call.Caller, call.Params), "*"))
		}
	}
	result.Steps = slices.Compact(result.Steps) // The AWS CLI asks again for what is near its end.
	var credential struct{ Status struct{ Token string } }
	// The real STS refuses a parameter with a line end, a space or a quote in it, which the stand-in lets through.
	if json.Unmarshal([]byte(output.Stdout), &credential) == nil && !slices.ContainsFunc(m.AWS.Calls(""), hasBadParameter) {
		signer, _ := m.AWS.WhoSigned(credential.Status.Token, "orchid")
		result.Signer = madeUpName.ReplaceAllString(signer, "*")
	}
	return result
}

func hasBadParameter(call awstest.Call) bool {
	for _, values := range call.Params {
		if strings.ContainsAny(values[0], "\n \"") {
			return true
		}
	}
	return false
}

func (m *machine) program(name string, args ...string) func([]string) rig.Output {
	return func(env []string) rig.Output {
		command := m.Command(name, args...)
		command.Env = env
		return rig.Capture(m.t, command)
	}
}

// startAWSCLI returns a quick way to run the AWS CLI many times.
func (m *machine) startAWSCLI() func(args ...string) func([]string) rig.Output {
	command := exec.CommandContext(m.t.Context(), filepath.Join(filepath.Dir(rig.Tool(m.t, "aws")), "python"), rig.Root("e2e", "signer", "ask_aws_cli.py"))
	command.Dir, command.Env, command.Stderr = m.Home, m.Environ(), os.Stderr
	stdin, err := command.StdinPipe()
	require.NoError(m.t, err)
	stdout, err := command.StdoutPipe()
	require.NoError(m.t, err)
	require.NoError(m.t, command.Start())
	m.t.Cleanup(func() { _, _ = stdin.Close(), command.Wait() })
	questions, answers := json.NewEncoder(stdin), json.NewDecoder(stdout)
	return func(args ...string) func([]string) rig.Output {
		return func(env []string) (output rig.Output) {
			require.NoError(m.t, questions.Encode(map[string][]string{"args": args, "env": env}))
			require.NoError(m.t, answers.Decode(&output))
			return output
		}
	}
}
