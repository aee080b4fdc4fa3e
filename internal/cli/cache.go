package cli

import (
	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
)

func newCacheCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cache", Short: "Manage the cache of role, MFA and SSO sessions"}
	cmd.AddCommand(&cobra.Command{
		Use:   "clear",
		Short: "Remove every cached session",
		Long:  "Remove every cached session. The AWS CLI's own logins are left as they are.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sessions, err := awscreds.ClearCache()
			if err == nil {
				cmd.PrintErrf("Cached sessions removed: %d\n", sessions)
			}
			return err
		},
	})
	return cmd
}
