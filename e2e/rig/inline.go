package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// The rig has no Node.js or Go language host. It runs those programs inline through the Automation
// API, which uses the same CLI and engine.

// UseJavaScript makes a compiled TypeScript file the stack's program.
func (s *Stack) UseJavaScript(entry string) {
	Make(s.World.tb, "typescript")
	node := Tool(s.World.tb, "node")
	s.runProgram = func(s *Stack, operation, eventLog string, flags []string) Output {
		runner := Root("bin", "js", "e2e", "rig", "inline.js")
		command := s.World.Command(node, append([]string{runner, entry, operation, eventLog}, flags...)...)
		command.Dir = s.Dir
		return Capture(s.World.tb, command)
	}
}

// GoStack makes a stack of a Go program. Each preview and update calls the function anew.
func (w *World) GoStack(project string, program pulumi.RunFunc) *Stack {
	w.tb.Helper()
	s := &Stack{World: w, Dir: w.tb.TempDir()}
	s.SetProgram(fmt.Sprintf("name: %s\nruntime: go\n", project))
	s.runProgram = func(s *Stack, operation, eventLog string, flags []string) Output {
		ctx := context.Background()
		cli := &automationCLI{stack: s, flags: append([]string{"--diff"}, flags...)}
		stack, err := auto.SelectStackInlineSource(ctx, "dev", project, program, auto.WorkDir(s.Dir), auto.Pulumi(cli))
		must(s.World.tb, err)
		stream, logged := make(chan events.EngineEvent), make(chan error)
		go func() { logged <- writeEvents(eventLog, stream) }()
		if operation == "preview" {
			_, err = stack.Preview(ctx, optpreview.EventStreams(stream))
		} else {
			_, err = stack.Up(ctx, optup.EventStreams(stream))
		}
		must(s.World.tb, <-logged)
		if err != nil && cli.output.ExitCode == 0 {
			must(s.World.tb, err)
		}
		return cli.output
	}
	return s.create()
}

func writeEvents(path string, stream <-chan events.EngineEvent) error {
	var log bytes.Buffer
	var err error
	for event := range stream {
		err = errors.Join(err, event.Error, json.NewEncoder(&log).Encode(event.EngineEvent))
	}
	return errors.Join(err, os.WriteFile(path, log.Bytes(), 0o600))
}

// automationCLI runs the Automation API's commands in the world's environment, not this process's.
type automationCLI struct {
	stack *Stack
	// flags are added to the preview or update, and output is how it ended.
	flags  []string
	output Output
}

func (*automationCLI) Version() semver.Version {
	return semver.Version{Major: 3, Minor: 277}
}

func (c *automationCLI) Run(
	_ context.Context, _ string, _ io.Reader, _, _ []io.Writer, env []string, args ...string,
) (stdout, stderr string, code int, err error) {
	switch words := strings.Join(args, " "); {
	case strings.HasPrefix(words, "stack select"): // Already selected.
		return "", "", 0, nil
	case strings.HasPrefix(words, "stack output"): // Asked after each update, and not used.
		return "{}", "", 0, nil
	case strings.HasPrefix(words, "stack history"):
		return "[]", "", 0, nil
	}
	command := c.stack.Command(slices.Concat(args, c.flags)...)
	command.Env = append(command.Env, env...)
	c.output = Capture(c.stack.World.tb, command)
	if c.output.ExitCode != 0 {
		err = fmt.Errorf("pulumi exited %d", c.output.ExitCode)
	}
	return c.output.Stdout, c.output.Stderr, c.output.ExitCode, err
}

// TypeScriptProject makes the home folder a TypeScript project, whose program is index.ts. Pulumi's commands then work
// there as a reader of the manual types them.
func (w *World) TypeScriptProject(name string) {
	w.tb.Helper()
	Make(w.tb, "typescript")
	w.InstallPulumi()
	w.InstallKubernetesProvider()
	w.WriteFile("Pulumi.yaml", "name: "+name+"\nruntime: nodejs\n")
	pulumi := Tool(w.tb, "pulumi")
	script := filepath.Join(w.tb.TempDir(), "pulumi")
	must(w.tb, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\ncase $1 in preview | up) exec %s \"$@\" ;; esac\nexec %s \"$@\"\n",
		shell.Command(Tool(w.tb, "node"), Root("bin", "js", "e2e", "rig", "typed_pulumi.js"), pulumi), shell.Command(pulumi)), 0o700))
	w.Link("pulumi", script)
}
