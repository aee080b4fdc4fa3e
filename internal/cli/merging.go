package cli

import (
	"cmp"
	"os/exec"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kuberc"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// This file has what the verbs that write contexts share.

// openKubeconfigs reads the user's kubeconfig files, and warns of those that it or kubectl cannot use.
func openKubeconfigs(cmd *cobra.Command, explicit string) (kubeconfig.List, error) {
	list, warnings, err := kubeconfig.OpenList(explicit)
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", problem.Text(warning))
	}
	if err := cmp.Or(err, list.CheckEditable(cmd.Context())); err != nil {
		return nil, err
	}
	// An edit holds a file's parsed text twice, the second time to check the result. By default Go lets the heap grow to
	// double that, which for thousands of contexts is worth some time to avoid.
	if slices.ContainsFunc(list, func(file kubeconfig.File) bool { return len(file.Data) > 4<<20 }) {
		debug.SetGCPercent(50)
	}
	return list, nil
}

func registerCommand(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "command", "", "the token program's full `path`, for clients with a bare PATH (default: the path that the entry has, else the name)")
}

func printWarnings(cmd *cobra.Command, texts []string) {
	for _, text := range texts {
		cmd.PrintErrln("warning:", text)
	}
}

// warnIfKubectlCannotRun is for a command that was written into an exec block.
func warnIfKubectlCannotRun(cmd *cobra.Command, program string) {
	switch _, err := exec.LookPath(program); {
	case err == nil, kubeconfig.IsRelativePath(program): // That starts from the kubeconfig's folder, not from this one.
	case kubeconfig.IsPath(program):
		cmd.PrintErrf("warning: kubectl will not find a program at %s on this machine; give the right path with --command\n", program)
	case cmd.Flags().Lookup("authenticator") != nil:
		cmd.PrintErrf("warning: kubectl will not find %s on PATH; put it there, give its full path with --command, or choose another --authenticator\n", program)
	default:
		cmd.PrintErrf("warning: kubectl will not find %s on PATH; put it there, or give its full path with --command\n", program)
	}
	if kubeconfig.ProgramAt(program) == "" {
		cmd.PrintErrf("warning: %s does not have a token program's name, so doctor and repair will not understand these entries, "+
			"and the next update will replace it unless you give --command again\n", program)
	}
	home, _ := kubefile.Home() // With no home, only KUBERC can name a policy.
	if err := kuberc.Check(home, program); err != nil {
		cmd.PrintErrln("warning:", problem.Text(err))
	}
}
