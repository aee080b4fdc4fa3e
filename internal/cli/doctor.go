package cli

import (
	"encoding/json"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	var options doctor.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say why a kubeconfig cannot reach its cluster",
		Long: `Follow the path that kubectl takes with a kubeconfig, and say what each step saw and how to fix it.
The first failure is the cause. The exit code is 1 if any check fails.

It runs the kubeconfig's exec block, as kubectl would. It changes nothing, never prompts, and prints no token or key.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmptyValues(cmd.Flags()); err != nil {
				return usage(err)
			}
			report, err := doctor.Run(cmd.Context(), options)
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
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "the `file` to examine (default: KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&options.Context, "context", "", "the `name` of the context to examine (default: the current one)")
	flags.BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}

func writeReport(out io.Writer, report doctor.Report, asJSON bool) error {
	if !asJSON {
		return report.WriteText(out, showsColour(out))
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func showsColour(out io.Writer) bool {
	// Windows Terminal understands the codes, but the older console prints them.
	legacyConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	return isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !legacyConsole
}
