package cli

import (
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

func newDoctorCommand() *cobra.Command {
	var options doctor.Options
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [CONTEXT]",
		Short: "Say why a kubeconfig cannot reach its cluster",
		Long: `Follow the path that kubectl takes with a kubeconfig, and say what each step saw and how to fix it.
The first failure is the cause. The exit code is 1 if any check fails.
With no CONTEXT, examine the current one. With --all, examine every EKS context, and group them by their first fault.

It runs the kubeconfig's exec block, as kubectl would. It edits no kubeconfig, never prompts or opens a browser, and
prints no token or key.`,
		Example: `  eksauth doctor
  eksauth doctor --all
  eksauth doctor deployer --lookup-profile admin`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmptyValues(cmd.Flags()); err != nil {
				return usage(err)
			}
			if err := chooseContext(&options, args, all); err != nil {
				return usage(err)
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
	flags.StringVar(&options.LookupProfile, "lookup-profile", "", "the AWS `profile` to read EKS as (default: whoever the context signs as)")
	flags.BoolVar(&all, "all", false, "examine every EKS context")
	flags.BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}

// chooseContext takes the context from the argument, which means the same as --context.
func chooseContext(options *doctor.Options, args []string, all bool) error {
	switch {
	case all && (options.Context != "" || len(args) > 0):
		return problem.New("--all cannot be used together with a context", "remove one of the two")
	case len(args) == 0:
	case args[0] == "":
		return problem.New("the context's name is empty", "give a name, or leave it out to examine the current context")
	case args[0] == standardInput:
		return problem.New("- is not the name of a context", "to examine standard input, use --kubeconfig -")
	case options.Context != "" && options.Context != args[0]:
		return problem.New("the argument and --context name different contexts", "remove one of the two")
	default:
		options.Context = args[0]
	}
	return nil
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
	if !all {
		return doctor.Run(cmd.Context(), options)
	}
	status := newStatusLine(cmd)
	defer status.clear()
	status.show("reading the kubeconfig")
	return doctor.RunAll(cmd.Context(), options, func(done, total int) { status.progress("examining contexts", done, total) })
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
	return terminal.Is(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !legacyConsole
}
