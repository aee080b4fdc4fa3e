package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, RunE: printVersion}
}

func printVersion(cmd *cobra.Command, _ []string) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), version.String())
	return err
}
