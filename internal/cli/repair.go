package cli

import "github.com/spf13/cobra"

func newRepairCommand() *cobra.Command {
	return &cobra.Command{Use: "repair", Hidden: true, RunE: func(*cobra.Command, []string) error {
		return usagef("repair is not available yet")
	}}
}
