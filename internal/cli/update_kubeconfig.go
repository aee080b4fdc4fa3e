package cli

import "github.com/spf13/cobra"

func newUpdateKubeconfigCommand() *cobra.Command {
	return &cobra.Command{Use: "update-kubeconfig", Hidden: true, RunE: func(*cobra.Command, []string) error {
		return usagef("update-kubeconfig is not available yet")
	}}
}
