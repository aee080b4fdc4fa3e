package rig

import (
	"bufio"
	"context"
	"errors"
	"os/exec"
	"strings"
)

// Login runs `eksauth login` or `aws sso login`, and opens the address that it prints, as the user would. Both of the
// program's streams are returned as Stderr. It may fail.
func (w *World) Login(program string, args ...string) Output {
	w.tb.Helper()
	return w.LoginAnd(func(_ *exec.Cmd, address string) error {
		_, err := w.AWS.Browse(context.Background(), address)
		return err
	}, program, args...)
}

// LoginAnd is Login for a user who does something else on seeing the address.
func (w *World) LoginAnd(react func(login *exec.Cmd, address string) error, program string, args ...string) Output {
	w.tb.Helper()
	command := w.Command(program, args...)
	printed, err := command.StdoutPipe()
	must(w.tb, err)
	command.Stderr = command.Stdout
	must(w.tb, command.Start())
	var text strings.Builder
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		text.WriteString(lines.Text() + "\n")
		if line := strings.TrimSpace(lines.Text()); strings.Contains(line, "/authorize?") || strings.Contains(line, "/device?") {
			must(w.tb, react(command, line))
		}
	}
	if err := command.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(w.tb, err)
	}
	return Output{Stderr: text.String(), ExitCode: command.ProcessState.ExitCode()}
}
