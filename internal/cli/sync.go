package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// syncCommand is the command line of sync.
type syncCommand struct {
	request        fleet.Request
	sessions       texts
	template, path string
	prune, dryRun  bool
}

func newSyncCommand() *cobra.Command {
	s := &syncCommand{}
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Write a context for every cluster and role of an SSO session, or of several profiles",
		Long: `Write a context for every cluster and role of an SSO session, or of several profiles.

It marks its entries and touches no others. The current context and what you
added by hand stay as they are. If part of the search fails, it writes the rest
and exits 1.`,
		Example: `  eksauth sync --sso-session work --region eu-west-1 --region us-east-2
  eksauth sync --profile 'team-*' --context-name '{profile}/{name}' --prune`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.Var(&s.sessions, "sso-session", "the `name` of an [sso-session] section, whose accounts and roles to search")
	set.Var((*texts)(&s.request.Profiles), "profile", "an AWS `profile` to search, in which * stands for any text; repeat for more")
	set.Var((*texts)(&s.request.Regions), "region", "a `region` to search; repeat for more (default: AWS_REGION, AWS_DEFAULT_REGION, then the profile's)")
	set.Var((*texts)(&s.request.Accounts), "account", "search only the account with this `id`; repeat for more")
	set.Var((*texts)(&s.request.Roles), "sso-role", "use only the SSO role of this `name`; repeat for more")
	set.StringVar(&s.template, "context-name", "", "a `template` of {account}, {accountName}, {role}, {profile}, {region} and {name} "+
		"(default: {name}.{region}.{account}, then .{role} or .{profile})")
	set.BoolVar(&s.prune, "prune", false, "remove the contexts from sync whose cluster or role AWS says is gone")
	set.BoolVar(&s.dryRun, "dry-run", false, "print what would change, and write nothing")
	set.StringVar(&s.path, "kubeconfig", "", "the `file` to change (default: from KUBECONFIG, else ~/.kube/config)")
	return cmd
}

// check refuses a command line that is wrong whatever AWS would answer.
func (s *syncCommand) check(cmd *cobra.Command) error {
	if err := refuseEmptyValues(cmd.Flags()); err != nil {
		return err
	}
	request := s.request
	switch {
	case len(s.sessions) > 1:
		return problem.New("--sso-session is given more than once", "run sync once for each session")
	case (request.SSOSession == "") == (len(request.Profiles) == 0):
		return problem.New("give one of --sso-session and --profile", "for every profile, give --profile '*'")
	case slices.Contains(request.Roles, ""):
		return problem.New("--sso-role is empty", "give it a value, or leave it out")
	case request.SSOSession == "" && len(request.Roles) > 0:
		return problem.New("--sso-role does not go with --profile, which says who signs", "leave it out, or use --sso-session")
	}
	var faults problem.Fields
	for _, region := range request.Regions {
		faults.AddError("region", awsname.CheckRegion(region))
	}
	for _, account := range request.Accounts {
		if !awsname.IsAccountID(account) {
			faults.Add("account", "is not an account's 12 digits", "give --account once for each account")
		}
	}
	faults.AddError("context-name", fleet.Template(s.template).Check(request))
	faults.AddError("kubeconfig", kubefile.CheckPath(s.path))
	return flagError(faults)
}

func (s *syncCommand) run(cmd *cobra.Command) error {
	s.request.SSOSession = s.sessions.String()
	if err := s.check(cmd); err != nil {
		return usage(err)
	}
	list, err := openKubeconfigs(cmd, s.path)
	if err != nil {
		return err
	}
	status := newStatusLine(cmd)
	s.request.Stdin, s.request.Stderr = promptInput(cmd), status
	s.request.Progress = func(doing string, done, total int) { status.show("%s: %d of %d", doing, done, total) }
	survey, err := fleet.Find(cmd.Context(), s.request)
	if status.clear(); err != nil {
		return err
	}
	for _, failure := range survey.Failures {
		report(cmd.ErrOrStderr(), withSubjects(failure))
	}
	result, err := survey.Write(cmd.Context(), list, fleet.Template(s.template), s.prune, s.dryRun)
	if err != nil {
		return err
	}
	printWarnings(cmd, result.Warnings)
	if len(survey.Found) > 0 {
		warnIfKubectlCannotRun(cmd, authenticator.EKSAuth.Program())
	} else if len(survey.Failures) == 0 {
		cmd.PrintErrln("warning: no cluster was found; check the regions, which --region names")
	}
	for _, refusal := range result.Refused {
		report(cmd.ErrOrStderr(), refusal)
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), s.summary(result.SyncResult, result.Path)); err != nil {
		return err
	}
	if len(survey.Failures)+len(result.Refused) > 0 {
		return errReported
	}
	return nil
}

func withSubjects(failure fleet.Failure) error {
	switch count := len(failure.Subjects); count {
	case 0:
		return failure.Err
	case 1:
		return fmt.Errorf("%s: %w", failure.Subjects[0], failure.Err)
	default:
		return fmt.Errorf("%s and %d more: %w", failure.Subjects[0], count-1, failure.Err)
	}
}

// summary has a line for each context that was not already right, and then the counts.
func (s *syncCommand) summary(result synced.SyncResult, path string) string {
	var lines, counts strings.Builder
	list := func(what string, items []string) {
		for _, item := range items {
			fmt.Fprintf(&lines, "%-8s %s\n", what, item)
		}
		fmt.Fprintf(&counts, "%d %s, ", len(items), what)
	}
	list("added", result.Added)
	list("changed", result.Changed)
	list("removed", result.Removed)
	list("skipped", result.Skipped)
	if s.dryRun {
		path += " (dry run: nothing was written)"
	}
	return fmt.Sprintf("%s%s%d unchanged in %s\n", &lines, &counts, len(result.Unchanged), path)
}
