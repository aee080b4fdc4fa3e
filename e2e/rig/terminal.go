package rig

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
)

// Terminal is a program that runs on a terminal of its own, at which the test sits.
type Terminal struct {
	tb      TB
	command *exec.Cmd
	keys    io.Writer
	screen  io.Reader
	shown   []byte
}

// Python's pty module relays a terminal to its own stdin and stdout, on every Unix.
const relayTerminal = `import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(["/bin/sh", "-c", '/bin/stty rows 50 cols 120; exec "$@"', "sh", *sys.argv[1:]])))`

// OnTerminal starts a command from World.Command on a terminal of 120 columns.
func (w *World) OnTerminal(command *exec.Cmd) *Terminal {
	w.tb.Helper()
	python := Tool(w.tb, "python")
	command.Args = append([]string{python, "-c", relayTerminal, command.Path}, command.Args[1:]...)
	command.Path = python
	keys, err := command.StdinPipe()
	must(w.tb, err)
	screen, err := command.StdoutPipe()
	must(w.tb, err)
	must(w.tb, command.Start())
	w.tb.Cleanup(func() {
		_ = command.Process.Kill() // The program then loses its terminal, and ends.
		_ = command.Wait()
	})
	return &Terminal{tb: w.tb, command: command, keys: keys, screen: screen}
}

// WaitFor waits until the program has shown a text.
func (t *Terminal) WaitFor(text string) {
	t.tb.Helper()
	for chunk := make([]byte, 4096); !bytes.Contains(t.shown, []byte(text)); {
		n, err := t.screen.Read(chunk)
		if t.shown = append(t.shown, chunk[:n]...); err != nil {
			t.tb.Fatalf("the program ended without showing %q:\n%s", text, t.shown[max(0, len(t.shown)-4000):])
		}
	}
}

// Type types a line.
func (t *Terminal) Type(line string) {
	t.tb.Helper()
	_, err := io.WriteString(t.keys, line+"\n")
	must(t.tb, err)
}

// Wait waits for the program to end. All that the terminal showed is returned as Stdout.
func (t *Terminal) Wait() Output {
	t.tb.Helper()
	rest, err := io.ReadAll(t.screen)
	must(t.tb, err)
	if err := t.command.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(t.tb, err)
	}
	return Output{Stdout: string(t.shown) + string(rest), ExitCode: t.command.ProcessState.ExitCode()}
}
