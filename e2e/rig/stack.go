package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

// kubernetesVersion is the version of the Kubernetes SDKs in go.mod and package.json.
const kubernetesVersion = "4.24.1"

// Stack is a Pulumi stack named "dev", on its world's local backend.
type Stack struct {
	World *World
	// Dir is the project's folder.
	Dir string

	// runProgram runs "preview" or "up", writing the engine's events to a file.
	runProgram func(s *Stack, operation, eventLog string, flags []string) Output
}

// InstallPlugin installs a plugin's binary in this machine's Pulumi home.
func (w *World) InstallPlugin(name, pluginVersion, path string) {
	w.tb.Helper()
	folder := fmt.Sprintf("resource-%s-v%s", name, pluginVersion)
	link(w.tb, path, filepath.Join(w.Getenv("PULUMI_HOME"), "plugins", folder, "pulumi-resource-"+name))
}

// InstallPulumi installs the Pulumi CLI, its YAML host and the current build of our plugin.
func (w *World) InstallPulumi() {
	w.tb.Helper()
	w.Install("pulumi")
	const host = "pulumi-language-yaml"
	link(w.tb, Tool(w.tb, host), filepath.Join(w.Getenv("PULUMI_HOME"), "plugins", "language-yaml-v1.0.0", host))
	w.InstallPlugin("eksauth", version.String(), Tool(w.tb, "pulumi-resource-eksauth"))
}

// InstallKubernetesProvider installs the real Kubernetes provider.
func (w *World) InstallKubernetesProvider() {
	w.tb.Helper()
	w.InstallPlugin("kubernetes", kubernetesVersion, Tool(w.tb, "pulumi-resource-kubernetes"))
}

// YAMLStack makes a stack of a YAML program, given as its whole Pulumi.yaml. Like the other
// constructors, it installs Pulumi and both plugins unless the world already has a `pulumi`.
func (w *World) YAMLStack(program string) *Stack {
	w.tb.Helper()
	s := &Stack{World: w, Dir: w.tb.TempDir(), runProgram: (*Stack).runCLI}
	s.SetProgram(program)
	return s.create()
}

// Example makes a stack of a copy of a YAML or TypeScript project under examples/.
func (w *World) Example(folder string) *Stack {
	w.tb.Helper()
	s := &Stack{World: w, Dir: w.tb.TempDir(), runProgram: (*Stack).runCLI}
	must(w.tb, os.CopyFS(s.Dir, os.DirFS(Root("examples", folder))))
	if _, err := os.Stat(filepath.Join(s.Dir, "index.ts")); err == nil {
		Make(w.tb, "typescript")
		s.UseJavaScript(Root("bin", "js", "examples", folder, "index.js"))
	}
	return s.create()
}

func (s *Stack) create() *Stack {
	w := s.World
	w.tb.Helper()
	if _, err := os.Stat(filepath.Join(w.Bin, "pulumi")); err != nil {
		w.InstallPulumi()
		w.InstallKubernetesProvider()
	}
	s.Pulumi("stack", "init", "dev")
	return s
}

// On returns the same stack as another machine sees it, and points that machine at its backend.
func (s *Stack) On(other *World) *Stack {
	other.Setenv("PULUMI_BACKEND_URL=" + s.World.Getenv("PULUMI_BACKEND_URL"))
	moved := *s
	moved.World = other
	moved.Pulumi("stack", "select", "dev")
	return &moved
}

// SetProgram replaces Pulumi.yaml.
func (s *Stack) SetProgram(program string) {
	s.World.tb.Helper()
	must(s.World.tb, os.WriteFile(filepath.Join(s.Dir, "Pulumi.yaml"), []byte(program), 0o600))
}

// SetConfig sets plain configuration, given as key=value pairs.
func (s *Stack) SetConfig(pairs ...string) {
	s.World.tb.Helper()
	args := []string{"config", "set-all"}
	for _, pair := range pairs {
		args = append(args, "--plaintext", pair)
	}
	s.Pulumi(args...)
}

// Command prepares a Pulumi command in the project's folder.
func (s *Stack) Command(args ...string) *exec.Cmd {
	command := s.World.Command("pulumi", append([]string{"--non-interactive"}, args...)...)
	command.Dir = s.Dir
	return command
}

// Pulumi runs a Pulumi command that must succeed, and returns its stdout.
func (s *Stack) Pulumi(args ...string) string {
	s.World.tb.Helper()
	output := Capture(s.World.tb, s.Command(args...))
	if output.ExitCode != 0 {
		s.World.tb.Fatalf("pulumi %s exited %d:\n%s", strings.Join(args, " "), output.ExitCode, output)
	}
	return output.Stdout
}

// Outputs returns the stack's outputs, secrets included.
func (s *Stack) Outputs() map[string]any {
	s.World.tb.Helper()
	var outputs map[string]any
	must(s.World.tb, json.Unmarshal([]byte(s.Pulumi("stack", "output", "--json", "--show-secrets")), &outputs))
	return outputs
}

// Export returns the stack's state as it is stored, with secrets encrypted.
func (s *Stack) Export() string {
	s.World.tb.Helper()
	return s.Pulumi("stack", "export")
}

// Preview runs a preview that must succeed.
func (s *Stack) Preview(flags ...string) Result {
	s.World.tb.Helper()
	return s.succeed("preview", flags)
}

// Up runs an update that must succeed.
func (s *Stack) Up(flags ...string) Result {
	s.World.tb.Helper()
	return s.succeed("up", flags)
}

// SavePlan runs a preview that must succeed. It also returns the flag that holds an update to that preview's plan.
func (s *Stack) SavePlan() (preview Result, flag string) {
	s.World.tb.Helper()
	path := filepath.Join(s.World.tb.TempDir(), "plan.json")
	return s.Preview("--save-plan=" + path), "--plan=" + path
}

// UpByPlan saves a plan and carries it out, both of which must succeed.
func (s *Stack) UpByPlan() (preview, up Result) {
	s.World.tb.Helper()
	preview, plan := s.SavePlan()
	return preview, s.Up(plan)
}

// Refresh runs a refresh that must succeed.
func (s *Stack) Refresh(flags ...string) Result {
	s.World.tb.Helper()
	return s.succeed("refresh", flags)
}

// Destroy runs a destroy that must succeed.
func (s *Stack) Destroy(flags ...string) Result {
	s.World.tb.Helper()
	return s.succeed("destroy", flags)
}

func (s *Stack) succeed(operation string, flags []string) Result {
	s.World.tb.Helper()
	result := s.Try(operation, flags...)
	if result.ExitCode != 0 {
		s.World.tb.Fatalf("pulumi %s exited %d:\n%s", operation, result.ExitCode, result)
	}
	return result
}

// Try runs "preview", "up", "refresh" or "destroy", which may fail.
func (s *Stack) Try(operation string, flags ...string) Result {
	s.World.tb.Helper()
	eventLog := filepath.Join(s.World.tb.TempDir(), "events.json")
	run := (*Stack).runCLI
	if operation == "preview" || operation == "up" {
		run = s.runProgram
	}
	return readResult(s.World.tb, run(s, operation, eventLog, flags), eventLog)
}

func (s *Stack) runCLI(operation, eventLog string, flags []string) Output {
	s.World.tb.Helper()
	args := []string{operation, "--diff", "--event-log", eventLog}
	if operation != "preview" {
		args = append(args, "--yes", "--skip-preview")
	}
	command := s.Command(append(args, flags...)...)
	command.Env = append(command.Env, "PULUMI_DEBUG_COMMANDS=true") // for --event-log
	return Capture(s.World.tb, command)
}
