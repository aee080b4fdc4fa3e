package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/repair"
)

type repairCommand struct {
	options      repair.Options
	write, check bool
}

func newRepairCommand() *cobra.Command {
	var r repairCommand
	cmd := &cobra.Command{
		Use:   "repair [FILE|-]",
		Short: "Mend the EKS users of an existing kubeconfig",
		Long: `Mend the EKS users of an existing kubeconfig, and print the result.

It adds a missing region, replaces retired protocol versions, removes expired
tokens, and mends slips that keep kubectl from loading the file. It runs no
program, makes no call, and leaves all other text as it is. Who signs stays the
same, unless you give --authenticator and repair warns you.

With no FILE it takes the one that kubectl uses; - is standard input.`,
		Example: `  eksauth repair --check
  eksauth repair --write ~/.kube/config
  eksauth repair --authenticator eksauth old.yaml > new.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: r.run,
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.BoolVar(&r.write, "write", false, "edit the file in place")
	set.BoolVar(&r.check, "check", false, "change nothing, and exit 1 if the file needs repair")
	set.StringVar(&r.options.Region, "region", "", "the `region` for a user whose cluster's ARN and host tell none")
	registerAuthenticator(cmd, &r.options.Authenticator, "", "move the EKS users to this `program`")
	registerCommand(cmd, &r.options.Command)
	return cmd
}

func (r *repairCommand) run(cmd *cobra.Command, args []string) error {
	if err := r.checkUsage(cmd, args); err != nil {
		return usage(err)
	}
	paths, err := r.files(args)
	if err != nil {
		return err
	}
	var outcome error
	for _, path := range paths {
		result, err := r.repair(cmd, path)
		if errors.Is(err, context.Canceled) {
			return err
		}
		if err != nil { // The other files are still worth repairing.
			report(cmd.ErrOrStderr(), err)
			outcome = errReported
			continue
		}
		r.report(cmd, path, result)
		if r.check && len(result.Changes) > 0 {
			outcome = errReported
		}
		if !r.write && !r.check {
			if _, err := cmd.OutOrStdout().Write(result.Data); err != nil {
				return err
			}
		}
	}
	if r.options.Command != "" && outcome == nil {
		warnIfKubectlCannotRun(cmd, r.options.Command)
	}
	return outcome
}

func (r *repairCommand) checkUsage(cmd *cobra.Command, args []string) error {
	switch {
	case r.write && r.check:
		return errors.New("--write and --check cannot be used together")
	case len(args) > 0 && args[0] == "":
		return problem.New("the file's name is empty", "name a file, or leave it out for the one that kubectl uses")
	case r.write && len(args) > 0 && args[0] == standardInput:
		return problem.New("--write cannot edit standard input", "name a file, or leave --write out to print the result")
	}
	return cmp.Or(flagError(r.options.Faults()), refuseEmptyValues(cmd.Flags()))
}

// files returns what to repair: the named file, or those of kubectl's that exist.
func (r *repairCommand) files(args []string) ([]string, error) {
	if len(args) > 0 && args[0] == standardInput {
		return args, nil
	}
	if len(args) > 0 {
		return kubefile.Paths(args[0])
	}
	listed, err := kubefile.Paths("")
	if err != nil {
		return nil, err
	}
	switch paths := kubefile.Existing(listed); {
	case len(paths) == 0:
		return listed[:1], nil // reading it gives the error
	case len(paths) > 1 && !r.write && !r.check:
		return nil, usage(problem.New("KUBECONFIG lists several files, and only one can be printed",
			"name one, or use --write or --check to go through them all"))
	default:
		return paths, nil
	}
}

func (r *repairCommand) repair(cmd *cobra.Command, path string) (result repair.Result, err error) {
	others := kubeconfig.SiblingsOf(path)
	mend := func(data []byte) ([]byte, error) {
		result, err = repair.MendAmong(others, data, r.options, time.Now())
		return result.Data, err
	}
	if r.write && len(kubefile.Existing([]string{path})) > 0 {
		notes, err := kubeconfig.Rewrite(cmd.Context(), path, mend)
		printWarnings(cmd, notes)
		return result, err
	}
	data, err := readInput(cmd.Context(), cmd.InOrStdin(), path)
	if err != nil {
		return result, err
	}
	if _, err := mend(data); err != nil {
		return result, fmt.Errorf("%s: %w", inputName(path), err)
	}
	return result, nil
}

func (r *repairCommand) report(cmd *cobra.Command, path string, result repair.Result) {
	label := "changed:"
	if r.check {
		label = "would change:"
	}
	for _, change := range result.Changes {
		cmd.PrintErrln(label, change)
	}
	for _, warning := range result.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	switch name := inputName(path); {
	case len(result.Changes) == 0:
		cmd.PrintErrln(name + ": nothing to change")
	case r.write:
		cmd.PrintErrln(name + ": repaired")
	case r.check:
		cmd.PrintErrln(name + ": needs repair; run eksauth repair with --write in place of --check")
	default:
		cmd.PrintErrln(name + ": printed with these changes, and not written")
	}
}
