package cli

import (
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kuberc"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// This file has what the verbs that write contexts share.

// openList reads the user's kubeconfig files, and warns of those that it or kubectl cannot use.
func openList(cmd *cobra.Command, explicit string) (merge.List, error) {
	list, err := merge.OpenList(explicit)
	for _, warning := range list.Warnings {
		cmd.PrintErrln("warning:", problem.Text(warning))
	}
	return list, err
}

func targetOf(info eksapi.Info) authenticator.Target {
	ref, _ := awsname.ParseClusterRef(info.ARN)
	return authenticator.Target{ClusterName: ref.Name, Region: ref.Region, OutpostClusterID: info.OutpostClusterID}
}

func printWarnings(cmd *cobra.Command, texts []string) {
	for _, text := range texts {
		cmd.PrintErrln("warning:", text)
	}
}

// warnIfKubectlCannotRun is for the program that was written into an exec block.
func warnIfKubectlCannotRun(cmd *cobra.Command, program string) {
	if _, err := exec.LookPath(program); err != nil {
		cure := "put it there"
		if cmd.Flags().Lookup("authenticator") != nil {
			cure += ", or choose another --authenticator"
		}
		cmd.PrintErrf("warning: kubectl will not find %s on PATH; %s\n", program, cure)
	}
	home, _ := kubefile.Home() // With no home, only KUBERC can name a policy.
	if err := kuberc.Check(home, program); err != nil {
		cmd.PrintErrln("warning:", problem.Text(err))
	}
}
