package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// syncConsole prints around the status line. Thousands of identities can meet the same thing, so it says each once.
func syncConsole(cmd *cobra.Command, status *statusLine) fleet.Console {
	var said sync.Map
	sayOnce := func(text string) {
		if _, isRepeated := said.LoadOrStore(text, true); !isRepeated {
			_, _ = fmt.Fprintln(status, ascii.Printable(text))
		}
	}
	return fleet.Console{
		Progress: status.progress, OpenTerminal: terminalOpener(cmd), WaitingForPerson: status.pause, Stderr: status,
		Note: sayOnce,
		Warn: func(text string) { sayOnce("warning: " + text) },
		Fail: func(err error) { report(status, printableError(err)) },
	}
}

func printableError(err error) error {
	return problem.New(ascii.Printable(err.Error()), ascii.Printable(problem.Hint(err)))
}

// summary has a line for each profile and context that was not already right, and ends with the counts of contexts.
func (s *syncCommand) summary(outcome fleet.Outcome) string {
	var lines strings.Builder
	list := func(what string, items []string) string {
		for _, item := range items {
			fmt.Fprintf(&lines, "%-8s %s\n", what, ascii.Printable(item))
		}
		return fmt.Sprintf("%d %s, ", len(items), what)
	}
	var dryRun string
	if s.DryRun {
		dryRun = " (dry run: nothing was written)"
	}
	if profiles := outcome.Profiles; profiles.Path != "" {
		list("profile", profiles.Added)
		fmt.Fprintf(&lines, "Profiles: %d added, %d already in %s%s\n", len(profiles.Added), len(profiles.Present), profiles.Path, dryRun)
	}
	counts := list("added", outcome.Added) + list("changed", outcome.Changed) + list("removed", outcome.Removed)
	list("skipped", skipLines(outcome.Skipped))
	counts += fmt.Sprintf("%d skipped, ", len(outcome.Skipped))
	if outcome.BackupPath != "" {
		fmt.Fprintf(&lines, "What was removed is kept in %s\n", outcome.BackupPath)
	}
	return fmt.Sprintf("%s%s%d unchanged in %s%s\n", &lines, counts, len(outcome.Unchanged), outcome.Path, dryRun)
}

// skipLines returns one line for each reason.
func skipLines(skips []synced.Skip) (lines []string) {
	const mostNamed = 12
	subjects := map[string][]string{}
	for _, skip := range skips {
		subjects[skip.Reason] = append(subjects[skip.Reason], skip.Subject)
	}
	for _, skip := range skips {
		if all := subjects[skip.Reason]; all != nil {
			lines = append(lines, problem.List(all, mostNamed)+": "+skip.Reason)
			delete(subjects, skip.Reason)
		}
	}
	return lines
}

// nextSteps returns the last lines of a run, which say what to do now. Of several files, it goes by the first that had
// a failure or got a new context.
func (s *syncCommand) nextSteps(outcomes []fleet.Outcome) (text string) {
	at := slices.IndexFunc(outcomes, func(outcome fleet.Outcome) bool { return outcome.Incomplete })
	if at < 0 {
		at = slices.IndexFunc(outcomes, func(outcome fleet.Outcome) bool { return len(outcome.Added) > 0 })
	}
	outcome := outcomes[max(at, 0)]
	inFile := func(words ...string) shell.Line {
		if s.path == "" {
			return shell.Command(words...)
		}
		return shell.Command(words...).Flag("--kubeconfig", outcome.Path)
	}
	contexts := slices.DeleteFunc(slices.Clone(outcome.Written), func(key kubeconfig.Key) bool { return key.Section != kubeconfig.Contexts })
	var step string
	switch {
	case outcome.Incomplete:
		step = "mend what is reported above, and run this command again"
	case s.DryRun:
		step = "run this command without --dry-run to make the changes"
	case len(outcome.Written) == 0:
		step = fmt.Sprintf("search another region with `%s`", inFile("eksauth", "sync", "--region", "REGION"))
	case len(contexts) == 0, len(outcome.Added) == 0 && s.List.Body(kubeconfig.Contexts, s.List.CurrentContext()) != nil:
		step = fmt.Sprintf("check that every context signs in with `%s`", inFile("eksauth", "doctor", "--all"))
	default:
		name := contexts[0].Name
		if len(outcome.Added) > 0 {
			name = outcome.Added[0]
		}
		command := inFile("kubectl", "config", "use-context")
		if strings.HasPrefix(name, "-") {
			command = command.Args("--")
		}
		step = fmt.Sprintf("choose a context, as in `%s`", command.Args(name))
	}
	if added := outcome.Profiles.Added; len(added) > 0 && !s.DryRun {
		text = fmt.Sprintf("For Pulumi, Terraform or the AWS CLI, set AWS_PROFILE to one of the profiles, such as %s.\n", added[0])
	}
	return text + "next: " + ascii.Printable(step) + "\n"
}
