package cli

import "github.com/spf13/cobra"

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "eksauth",
		Short:         "Sign in to Amazon EKS clusters, and keep kubeconfigs for them in order",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Cobra's own flag wants the version up front, and reading it from the build's record would slow every token.
	root.Flags().Bool("version", false, "print the version")
	acceptAWSCLISwitches(root)
	root.AddCommand(
		newTokenCommand(),
		newEKSCommand(),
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
	return root
}
