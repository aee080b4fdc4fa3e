package cli

import (
	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "eksauth",
		Short:         "Sign in to Amazon EKS clusters, and keep kubeconfigs for them in order",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	acceptAWSCLISwitches(root)
	root.AddCommand(
		newTokenCommand(),
		newEKSCommand(),
		newUpdateKubeconfigCommand(),
		newRepairCommand(),
		newDoctorCommand(),
		newCacheCommand(),
		newVersionCommand(),
	)
	return root
}
