package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

// newRootCommand returns the commands. Each calls catchSignals before it can hold a lock or have a child.
//
// kubectl waits for a token on every run, so when args ask for one, the other commands are not built.
func newRootCommand(args []string, catchSignals func()) *cobra.Command {
	root := &cobra.Command{
		Use:               "eksauth",
		Short:             "Sign in to Amazon EKS clusters, and keep kubeconfigs for them in order",
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRun:  func(*cobra.Command, []string) { catchSignals() },
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	// Cobra's own flag wants the version up front, and reading it from the build's record would slow every token.
	root.Flags().Bool("version", false, "print the version")
	acceptAWSCLISwitches(root)
	switch verb := slices.Index(args, "get-token"); {
	case len(args) > 0 && args[0] == "token":
		root.AddCommand(newTokenCommand(catchSignals))
	case verb > 0 && args[verb-1] == "eks":
		root.AddCommand(newEKSCommand(newGetTokenCommand(catchSignals)))
	default:
		root.CompletionOptions.DisableDefaultCmd = false
		root.AddCommand(
			newTokenCommand(catchSignals),
			newEKSCommand(newGetTokenCommand(catchSignals), newUpdateKubeconfigCommand()),
			newUpdateKubeconfigCommand(),
			newSyncCommand(),
			newRepairCommand(),
			newDoctorCommand(),
			newAuditCommand(),
			newLoginCommand(),
			newLogoutCommand(),
			newCacheCommand(),
			newVersionCommand(),
		)
	}
	return root
}

// newEKSCommand holds the commands that have a spelling of the AWS CLI's.
func newEKSCommand(commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: "eks", Short: "The AWS CLI's spellings of token and update-kubeconfig"}
	acceptAWSCLISwitches(cmd)
	cmd.AddCommand(commands...)
	return cmd
}
