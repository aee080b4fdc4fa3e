package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"eksauth": main, "cred": cred})
}

// cred is a credential_process that gives bob's keys for an hour. It prints its arguments on stderr, and fails if
// $CRED_FAILS is set.
func cred() {
	fmt.Fprintf(os.Stderr, "cred got %q\n", os.Args[1:])
	if os.Getenv("CRED_FAILS") != "" {
		os.Exit(1)
	}
	fmt.Printf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`,
		os.Getenv("BOB_ID"), os.Getenv("BOB_SECRET"), time.Now().Add(time.Hour).Format(time.RFC3339))
}

type commands = map[string]func(*testscript.TestScript, bool, []string)

// TestScripts runs the command as a user would. Each script starts with alice's keys exported and no region; bob's
// are in $BOB_ID and $BOB_SECRET. The role $ROLE trusts anyone, and $MFA_ROLE wants the code 123456.
func TestScripts(t *testing.T) { runScripts(t, "testdata", nil) }

func runScripts(t *testing.T, dir string, moreCommands commands) {
	all := commands{"exits": exits, "signed": signed, "assumed": assumed, "expand": expand, "mixed": mixed}
	maps.Copy(all, moreCommands)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // Under nohup, children would otherwise inherit an ignored SIGHUP.
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			aws, err := awstest.Start()
			if err != nil {
				return err
			}
			env.Defer(aws.Close)
			env.Values["aws"] = aws
			alice, bob := aws.AddUser(awstest.User{Name: "alice"}), aws.AddUser(awstest.User{Name: "bob"})
			env.Vars = append(append(env.Vars, aws.Env()...), alice.Env()...)
			env.Setenv("HOME", env.WorkDir)
			if runtime.GOOS == "windows" {
				env.Setenv("USERPROFILE", env.WorkDir)
				env.Setenv("LocalAppData", filepath.Join(env.WorkDir, ".cache"))
			}
			env.Setenv("BOB_ID", bob.AccessKeyID)
			env.Setenv("BOB_SECRET", bob.SecretAccessKey)
			env.Setenv("ROLE", aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")}))
			env.Setenv("MFA_ROLE", aws.AddRole(awstest.Role{ARN: awstest.RoleARN("admin"), MFACode: "123456"}))
			env.Values["environ"] = slices.Clone(env.Vars)
			return nil
		},
		Cmds: all,
	})
}

func standIn(ts *testscript.TestScript) *awstest.Server { return ts.Value("aws").(*awstest.Server) }

// exits CODE ARGS... runs eksauth, and demands that exit code, an empty stdout, and one error line with one hint.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("eksauth", args[1:]...)
	if err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
	lines := strings.Split(ts.ReadFile("stderr"), "\n")
	if ts.ReadFile("stdout") != "" || len(lines) != 3 || !strings.HasPrefix(lines[0], "eksauth: ") || !strings.HasPrefix(lines[1], "hint: ") {
		ts.Fatalf("want only an error line and a hint")
	}
}

// signed CLUSTER CALLER demands that stdout is exactly one ExecCredential, whose token STS takes as that caller's.
func signed(ts *testscript.TestScript, _ bool, args []string) {
	var credential struct{ Status struct{ Token string } }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &credential))
	who, err := standIn(ts).WhoSigned(credential.Status.Token, args[0])
	ts.Check(err)
	if !strings.HasSuffix(who, ":"+args[1]) {
		ts.Fatalf("signed by %s", who)
	}
}

// assumed prints the parameters of each AssumeRole call since it was last used, a call on a line.
func assumed(ts *testscript.TestScript, _ bool, _ []string) {
	out := ts.Stdout()
	for _, call := range standIn(ts).Calls("AssumeRole") {
		_, err := out.Write([]byte(call.Params.Encode() + "\n"))
		ts.Check(err)
	}
	standIn(ts).ResetCalls()
}

// expand FILE puts the script's variables into a file.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

// mixed ARGS... runs eksauth with one pipe for both its streams, and prints on stdout what came through.
func mixed(ts *testscript.TestScript, mustFail bool, args []string) {
	cmd := exec.Command("eksauth", args...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), ts.Value("environ").([]string)
	for _, name := range []string{"AWS_REGION", "CRED_FAILS", "XDG_CACHE_HOME", "LocalAppData"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	out, err := cmd.CombinedOutput()
	if _, _ = ts.Stdout().Write(out); (err != nil) != mustFail {
		ts.Fatalf("eksauth ended with: %v", err)
	}
}
