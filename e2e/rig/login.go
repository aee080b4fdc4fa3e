package rig

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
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

// Browser is a user's browser, in which the user answers each login as the stand-in's SetAnswer says.
type Browser struct {
	// Path is the program. It takes the address as its last argument.
	Path string
	log  string
}

// InstallBrowser puts a browser on PATH under a name, such as "xdg-open". It takes the given time over each page.
func (w *World) InstallBrowser(name string, delay time.Duration) *Browser {
	w.tb.Helper()
	b := &Browser{Path: filepath.Join(w.Bin, name), log: filepath.Join(w.tb.TempDir(), "pages")}
	// A script cannot start while a child of another test has inherited it open for writing, so sh writes it.
	w.Run("/bin/sh", "-c", `printf '%s\n' "$1" "$2" > "$0" && /bin/chmod 700 "$0"`, b.Path, "#!/bin/sh", `printf '%s\n' "$*" >> '`+b.log+"'")
	ctx, stop := context.WithCancel(context.Background())
	w.tb.Cleanup(stop)
	go func() {
		for visited := 0; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			for _, page := range b.Opened()[visited:] {
				visited++
				time.Sleep(delay)
				_, _ = w.AWS.Browse(ctx, page[strings.LastIndex(page, " ")+1:]) // The login reports what went wrong.
			}
		}
	}()
	return b
}

// Opened returns the arguments of each run of the browser so far, joined by spaces.
func (b *Browser) Opened() (pages []string) {
	log, _ := os.ReadFile(b.log)
	for line := range strings.Lines(string(log)) {
		if page, whole := strings.CutSuffix(line, "\n"); whole {
			pages = append(pages, page)
		}
	}
	return pages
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
