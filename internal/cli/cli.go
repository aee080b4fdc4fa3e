// Package cli is the eksauth command: a file for each verb, on top of the packages that do the work.
//
// Results go to stdout and everything else to stderr. The exit code is 0 for success, 1 when the job failed or found
// faults, and 2 for wrong usage.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// errReported ends a command with exit code 1 and no message, after it has printed the faults that it found.
var errReported = errors.New("faults were reported")

// errNoCommand is wrong usage that the help answers best.
var errNoCommand = errors.New("no command was given")

// usageError marks a fault in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usage marks err as wrong usage. Without a hint of its own, it points to the command's help.
func usage(err error) error { return usageError{err} }

// usagef is usage for a new error.
func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// Main runs the command that args name, which do not include the program, and returns its exit code. It stops
// early when ctx ends, or at a signal.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	defer renew.Finish() // A refresh token may work only once, so a renewal that was sent must be stored.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	root := newRootCommand(args, sync.OnceFunc(func() { cancelOnSignal(ctx, cancel) }))
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd() // It takes the output as it is now.
	if isCompletionRequest(args) {
		completeValues(root)
	}
	started := false
	prepare(root, &started)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	code, cause := exitFailure, problem.CauseOf(err)
	switch _, wrongUsage := errors.AsType[usageError](err); {
	case errors.Is(err, errReported):
	case errors.Is(err, errNoCommand):
		root.SetOut(stderr)
		_ = root.Help() // It reports its own failure.
		code, cause = exitUsage, problem.WrongUsage
	case errors.Is(err, context.Canceled):
		report(stderr, errors.New("interrupted"))
	case wrongUsage || !started:
		if problem.Hint(err) == "" {
			err = problem.WithHint(err, "see `%s --help`", cmd.CommandPath())
		}
		report(stderr, err)
		code, cause = exitUsage, problem.WrongUsage
	default:
		report(stderr, err)
	}
	if isCauseWanted() { // The line is printed even with no cause: it tells doctor that this release knows of causes.
		_, _ = fmt.Fprintf(stderr, "%s%s\n", problem.CausePrefix, cause)
	}
	return code
}

// prepare makes each command note that it has started, so that any error before then counts as wrong usage, and makes
// a group of commands refuse to run by itself, where cobra would print help to stdout and succeed.
func prepare(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if cmd.HasSubCommands() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, runGroup
		// Flags meant for a mistyped command should not hide the mistake.
		cmd.FParseErrWhitelist.UnknownFlags = true
	}
	for _, sub := range cmd.Commands() {
		prepare(sub, started)
	}
}

func runGroup(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("version") {
		return printVersion(cmd, args)
	}
	if len(args) == 0 && !cmd.HasParent() {
		return errNoCommand
	}
	if len(args) == 0 {
		var names []string
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				names = append(names, sub.Name())
			}
		}
		return usagef("%s needs a command: %s", cmd.CommandPath(), strings.Join(names, ", "))
	}
	err := usagef("%s has no command %q", cmd.CommandPath(), args[0])
	cmd.SuggestionsMinimumDistance = 2
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return problem.WithHint(err, "did you mean `%s %s`?", cmd.CommandPath(), similar[0])
	}
	return err
}

func report(stderr io.Writer, err error) {
	_, _ = fmt.Fprintf(stderr, "eksauth: %v\n", err)
	if hint := problem.Hint(err); hint != "" {
		_, _ = fmt.Fprintf(stderr, "hint: %s\n", hint)
	}
}
