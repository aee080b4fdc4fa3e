package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// syncCommand is the command line of sync.
type syncCommand struct {
	fleet.Sync
	sessions texts
	path     string
}

func newSyncCommand() *cobra.Command {
	s := &syncCommand{}
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Write a context for every cluster and role of an SSO session, or of several profiles",
		Long: `Write a context for every cluster and role of an SSO session, or of several profiles.

It marks its entries and touches no others. The current context and what you
changed by hand stay as they are. If part of the search fails, it writes the
rest and exits 1.

It remembers each kubeconfig's last request. With no flags it repeats that, and
one more flag adds to it. To start anew, give --sso-session or --profile
together with --region.`,
		Example: `  eksauth sync --region eu-west-1 --region us-east-2 --exclude-role Billing --write-profiles
  eksauth sync --profile 'team-*' --context-name '{profile}/{name}'
  eksauth sync --prune`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.Var(&s.sessions, "sso-session", "the `name` of an [sso-session] section, whose accounts and roles to search (default: the last request's, else the only one)")
	set.Var((*texts)(&s.Profiles), "profile", "an AWS `profile` to search, in which * stands for any text; repeat for more")
	set.Var((*texts)(&s.Regions), "region", "a `region` to search; repeat for more (default: the last request's, AWS_REGION, AWS_DEFAULT_REGION, then the profile's)")
	set.Var((*texts)(&s.Accounts), "account", "search only the account with this `id`; repeat for more")
	set.Var((*texts)(&s.Roles), "sso-role", "use only the SSO role of this `name`; repeat for more")
	set.Var((*texts)(&s.ExcludeAccounts), "exclude-account", "leave out the account with this `id`; repeat for more")
	set.Var((*texts)(&s.ExcludeRoles), "exclude-role", "leave out the role of this `name`, in which * stands for any text; repeat for more")
	set.StringVar((*string)(&s.Template), "context-name", "", "a `template` of {account}, {accountName}, {role}, {profile}, {region} and {name} "+
		"(default: {name}.{region}.{account}, then .{role} or .{profile})")
	set.BoolVar(&s.Prune, "prune", false, "remove contexts that sync wrote, if you now exclude them or AWS says that their cluster or role is gone")
	set.BoolVar(&s.DryRun, "dry-run", false, "print what would change, and write nothing")
	set.StringVar(&s.path, "kubeconfig", "", "the `file` to change (default: from KUBECONFIG, else ~/.kube/config)")
	set.BoolVar(&s.WriteProfiles, "write-profiles", false, "add a profile named ROLE-ACCOUNT to the AWS config file for each account and role")
	set.Bool("auto-login", false, "make the contexts open the browser when the SSO login has ended; --auto-login=false undoes it")
	set.Bool("cache", false, "make the contexts keep what a credential_process gives until it expires; --cache=false undoes it")
	registerCommand(cmd, &s.Command)
	return cmd
}

// readFlags refuses a command line that is wrong whatever AWS would answer.
func (s *syncCommand) readFlags(cmd *cobra.Command) error {
	if err := refuseEmptyValues(cmd.Flags()); err != nil {
		return err
	}
	s.SSOSession, s.AutoLogin, s.Cache = s.sessions.String(), givenSwitch(cmd, "auto-login"), givenSwitch(cmd, "cache")
	switch {
	case len(s.sessions) > 1:
		return problem.New("--sso-session is given more than once", "run sync once for each session")
	case s.SSOSession != "" && len(s.Profiles) > 0:
		return problem.New("give one of --sso-session and --profile", "for every profile, give --profile '*'")
	}
	faults := s.Faults()
	faults.AddError("kubeconfig", kubefile.CheckPath(s.path))
	faults.AddError("command", kubeconfig.CheckCommand(authenticator.EKSAuth, s.Command))
	return flagError(faults)
}

// givenSwitch returns a boolean flag's value, or nil if the command line does not have the flag.
func givenSwitch(cmd *cobra.Command, name string) *bool {
	if value, _ := cmd.Flags().GetBool(name); cmd.Flags().Changed(name) {
		return &value
	}
	return nil
}

func (s *syncCommand) run(cmd *cobra.Command) (err error) {
	if err := s.readFlags(cmd); err != nil {
		return usage(err)
	}
	if s.List, err = openKubeconfigs(cmd, s.path); err != nil {
		return err
	}
	status := newStatusLine(cmd)
	s.Console = syncConsole(cmd, status)
	outcomes, failed := s.Run(cmd.Context())
	status.clear()
	for _, outcome := range outcomes {
		for _, command := range outcome.Commands {
			warnIfKubectlCannotRun(cmd, command)
		}
		if _, err := fmt.Fprint(cmd.OutOrStdout(), s.summary(outcome)); err != nil {
			return err
		}
	}
	if len(failed) > 0 {
		return reportFailedFiles(cmd, failed)
	}
	cmd.PrintErr(s.nextSteps(outcomes))
	if slices.ContainsFunc(outcomes, func(outcome fleet.Outcome) bool { return outcome.Incomplete }) {
		return errReported
	}
	return nil
}

// reportFailedFiles prints why kubeconfigs were left as they were, and returns the error for the exit code.
func reportFailedFiles(cmd *cobra.Command, failed []error) error {
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if problem.CauseOf(failed[0]) == problem.WrongUsage {
		return usage(failed[0])
	}
	for _, err := range slices.CompactFunc(failed, func(a, b error) bool { return a.Error() == b.Error() }) {
		report(cmd.ErrOrStderr(), printableError(err))
	}
	return errReported
}
