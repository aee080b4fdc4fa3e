package cli

import (
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func newDoctorCommand() *cobra.Command {
	var options doctor.Options
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say why a kubeconfig cannot reach its cluster",
		Long: `Follow the path that kubectl takes with a kubeconfig, and say what each step saw and how to fix it.
The first failure is the cause. The exit code is 1 if any check fails.
With --all, print a line for each EKS context, with who signs and its first failure.

It runs the kubeconfig's exec block, as kubectl would. It changes nothing, never prompts, and prints no token or key.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmptyValues(cmd.Flags()); err != nil {
				return usage(err)
			}
			if all && options.Context != "" {
				return usage(problem.New("--all and --context cannot be used together", "remove one of the two"))
			}
			report, err := examine(cmd, options, all)
			if err != nil {
				return err
			}
			if err := writeReport(cmd.OutOrStdout(), report, asJSON); err != nil {
				return err
			}
			if report.Failed() {
				return errReported
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "the `file` to examine, or - for standard input (default: KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&options.Context, "context", "", "the `name` of the context to examine (default: the current one)")
	flags.BoolVar(&all, "all", false, "examine every EKS context")
	flags.BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}

// diagnosis is doctor's report on one context, or on all.
type diagnosis interface {
	Failed() bool
	WriteText(w io.Writer, colour bool) error
}

func examine(cmd *cobra.Command, options doctor.Options, all bool) (diagnosis, error) {
	if options.Kubeconfig == standardInput {
		data, err := readInput(cmd.Context(), cmd.InOrStdin(), standardInput)
		if err != nil {
			return nil, err
		}
		options.Piped = append([]byte{}, data...) // Empty input is not the same as none.
	}
	if all {
		return doctor.RunAll(cmd.Context(), options)
	}
	return doctor.Run(cmd.Context(), options)
}

func writeReport(out io.Writer, report diagnosis, asJSON bool) error {
	if !asJSON {
		return report.WriteText(out, showsColour(out))
	}
	return writeJSON(out, report)
}

func showsColour(out io.Writer) bool {
	// Windows Terminal understands the codes, but the older console prints them.
	legacyConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	return isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !legacyConsole
}
