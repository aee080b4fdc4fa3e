package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

func newAuditCommand() *cobra.Command {
	var asJSON, asMarkdown bool
	var policy audit.Policy
	var allow []string
	cmd := &cobra.Command{
		Use:   "audit [FILE|-]",
		Short: "Say which Kubernetes objects a Pulumi preview would delete, or what puts a stack at risk",
		Long: `Read a Pulumi preview or stack export, from FILE or standard input.

Given a preview, list every Kubernetes object that the update deletes or makes
anew. Exit 1 if that loses data, if the program does not ask for it, or if audit
cannot tell. Also exit 1 if an object would go to the wrong cluster.

Given an export, list each Kubernetes provider for EKS and what endangers its
workloads. Exit 1 if a kubeconfig cannot work, or if the next update may lose
workloads.

It runs nothing, and prints no secret.`,
		Example: "  " + audit.PreviewCommand + " | eksauth audit\n" +
			"  eksauth audit --allow removed:old-cache preview.json\n" +
			"  pulumi stack export --show-secrets | eksauth audit",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON && asMarkdown {
				return usage(problem.New("--json and --markdown cannot be used together", "save the preview to a file, and audit it once with each"))
			}
			for _, text := range allow {
				approval, err := audit.ParseApproval(text)
				if err != nil {
					return usage(err)
				}
				policy.Approvals = append(policy.Approvals, approval)
			}
			report, err := runAudit(cmd, args, policy)
			if err != nil {
				return err
			}
			for _, unused := range report.UnusedApprovals {
				cmd.PrintErrf("warning: --allow %q matches no finding\n", unused)
			}
			switch {
			case asJSON:
				err = writeJSON(cmd.OutOrStdout(), report)
			case asMarkdown:
				err = report.WriteMarkdown(cmd.OutOrStdout())
			default:
				err = report.WriteText(cmd.OutOrStdout())
			}
			if err == nil && report.Failed() {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&asMarkdown, "markdown", false, "print the findings as Markdown, for a pull request")
	cmd.Flags().BoolVar(&policy.Strict, "strict", false, "fail on every finding that is not approved, such as an object with no data that is removed or replaced")
	cmd.Flags().StringArrayVar(&allow, "allow", nil, "approve `FINDING[:NAME]`, where NAME is a resource's or its provider's name or URN (repeatable)")
	return cmd
}

func runAudit(cmd *cobra.Command, args []string, policy audit.Policy) (audit.Report, error) {
	const sources = "pipe in `" + audit.PreviewCommand + "`, or name a file that holds it"
	path, input := standardInput, cmd.InOrStdin()
	if len(args) > 0 {
		path = args[0]
	}
	switch {
	case path == "":
		return audit.Report{}, usage(problem.New("the file's name is empty", sources))
	case len(args) == 0 && terminal.Is(input):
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
		return audit.Run(input, policy, time.Now())
	})
}
