package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func newAuditCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "audit [FILE|-]",
		Short: "Say which workloads a Pulumi preview would lose, or what endangers a stack's",
		Long: `Read a Pulumi preview or stack export, from FILE or standard input.

Given a preview, exit 1 if a change of Kubernetes provider would replace
workloads on the same cluster, or if that cannot be told.

Given an export, list each Kubernetes provider for EKS and what endangers its
workloads, and exit 1 if a kubeconfig cannot work.

It runs nothing, and prints no secret.`,
		Example: "  " + audit.PreviewCommand + " | eksauth audit\n  pulumi stack export --show-secrets | eksauth audit",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := runAudit(cmd, args)
			if err != nil {
				return err
			}
			if asJSON {
				err = writeJSON(cmd.OutOrStdout(), report)
			} else {
				err = report.WriteText(cmd.OutOrStdout())
			}
			if err == nil && report.Failed() {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func runAudit(cmd *cobra.Command, args []string) (audit.Report, error) {
	const sources = "pipe in `" + audit.PreviewCommand + "`, or name a file that holds it"
	path, input := standardInput, cmd.InOrStdin()
	if len(args) > 0 {
		path = args[0]
	}
	switch {
	case path == "":
		return audit.Report{}, usage(problem.New("the file's name is empty", sources))
	case len(args) == 0 && isTerminal(input):
		return audit.Report{}, usage(problem.New("there is nothing to audit", sources))
	}
	return untilInterrupted(cmd.Context(), func() (audit.Report, error) {
		if path != standardInput {
			file, err := os.Open(path)
			if err != nil {
				return audit.Report{}, problem.WithHint(err, "%s", sources)
			}
			defer file.Close()
			input = file
		}
		return audit.Run(input, time.Now())
	})
}
