package rig

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// AWS is the stand-in, with one user who may do anything.
type AWS struct {
	*awstest.Server
	// Developer holds that user's keys.
	Developer awstest.Keys

	proxyEnv []string
}

// StartAWS starts a stand-in.
func StartAWS(tb TB) *AWS {
	tb.Helper()
	server, err := awstest.Start()
	must(tb, err)
	tb.Cleanup(server.Close)
	proxyEnv, err := server.StartProxy(tb.TempDir())
	must(tb, err)
	return &AWS{Server: server, Developer: server.AddUser(awstest.User{Name: "developer"}), proxyEnv: proxyEnv}
}

// World is one user's machine: an empty home folder, an environment, and a PATH that holds only
// what was installed there.
type World struct {
	AWS *AWS
	// Home is also the working folder of its commands.
	Home string
	// Bin is the one folder on PATH.
	Bin string

	tb  TB
	env map[string]string
}

// NewWorld makes a machine that has the named tools, the keys of aws.Developer, and no region. It
// reaches the stand-in through HTTPS_PROXY, under AWS's own host names, which the AWS CLI's tokens need.
func NewWorld(tb TB, aws *AWS, tools ...string) *World {
	tb.Helper()
	w := &World{AWS: aws, Home: tb.TempDir(), Bin: tb.TempDir(), tb: tb, env: map[string]string{}}
	w.Setenv("HOME="+w.Home, "PATH="+w.Bin, "LANG=C.UTF-8", "USER=tester",
		"PULUMI_HOME="+filepath.Join(w.Home, ".pulumi"), "PULUMI_BACKEND_URL=file://"+tb.TempDir(),
		"PULUMI_CONFIG_PASSPHRASE=rig", "PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true")
	w.Setenv(aws.proxyEnv...)
	w.Setenv(aws.Developer.Env()...)
	w.Install(tools...)
	return w
}

// Setenv sets NAME=value pairs.
func (w *World) Setenv(pairs ...string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		w.env[name] = value
	}
}

// Getenv returns a variable's value.
func (w *World) Getenv(name string) string {
	return w.env[name]
}

// Unsetenv removes variables.
func (w *World) Unsetenv(names ...string) {
	for _, name := range names {
		delete(w.env, name)
	}
}

// DropKeys removes the AWS keys from the environment.
func (w *World) DropKeys() {
	w.Unsetenv("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
}

// Environ returns the whole environment.
func (w *World) Environ() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(w.env)) {
		pairs = append(pairs, name+"="+w.env[name])
	}
	return pairs
}

// Install puts tools on PATH, by the names that Tool takes.
func (w *World) Install(tools ...string) {
	w.tb.Helper()
	for _, tool := range tools {
		path := Tool(w.tb, tool)
		w.Link(filepath.Base(path), path)
	}
}

// Link puts a program on PATH under a name, in place of any that has it.
func (w *World) Link(name, path string) {
	w.tb.Helper()
	link(w.tb, path, filepath.Join(w.Bin, name))
}

func link(tb TB, target, path string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(tb, os.RemoveAll(path))
	must(tb, os.Symlink(target, path))
}

// WriteFile writes a file under Home, such as ".aws/config", and returns its path.
func (w *World) WriteFile(name, content string) string {
	w.tb.Helper()
	path := filepath.Join(w.Home, name)
	must(w.tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const commandTimeout = 5 * time.Minute

// Command prepares a program, given by its path or by its name on this machine's PATH.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(w.Bin, program)
	}
	ctx, stop := context.WithTimeout(context.Background(), commandTimeout)
	w.tb.Cleanup(stop)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = w.Home, w.Environ(), 10*time.Second
	return command
}

// Output is how a program ended.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

func (o Output) String() string {
	return o.Stdout + o.Stderr
}

// Try runs a program, which may fail.
func (w *World) Try(program string, args ...string) Output {
	w.tb.Helper()
	return Capture(w.tb, w.Command(program, args...))
}

// Run runs a program that must succeed, and returns its stdout.
func (w *World) Run(program string, args ...string) string {
	w.tb.Helper()
	output := w.Try(program, args...)
	if output.ExitCode != 0 {
		w.tb.Fatalf("%s %s exited %d:\n%s", program, strings.Join(args, " "), output.ExitCode, output)
	}
	return output.Stdout
}

// Capture runs a prepared command, which may fail but must start.
func Capture(tb TB, command *exec.Cmd) Output {
	tb.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		tb.Fatalf("%s: %v", command, err)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: command.ProcessState.ExitCode()}
}
