package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func newTokenCommand(catchSignals func()) *cobra.Command {
	cmd := tokenCommand(identity.SDKRules, catchSignals)
	cmd.Use = "token"
	cmd.Example = `  eksauth token --cluster-name orchid --region eu-west-1
  eksauth token --cluster-name orchid --region eu-west-1 --profile ops --role-arn arn:aws:iam::111122223333:role/deployer`
	return cmd
}

func newGetTokenCommand(catchSignals func()) *cobra.Command {
	cmd := tokenCommand(identity.CLIRules, catchSignals)
	cmd.Use = "get-token"
	cmd.Example = "  eksauth --region eu-west-1 eks get-token --cluster-name orchid"
	return cmd
}

func tokenCommand(rules identity.Rules, catchSignals func()) *cobra.Command {
	rows := authenticator.EKSAuth.Flags()
	cmd := &cobra.Command{
		Short: "Print a token for an EKS cluster, as kubectl's credential plugin",
		Long: `Print a token for an EKS cluster, as the ExecCredential that kubectl, Helm and client-go expect.

"eks get-token" signs as the AWS CLI does. "token" is for replacing aws-iam-authenticator, and
keeps its order of credentials. Both take the same flags, and cache role, MFA and SSO sessions on disk.`,
		Args: cobra.NoArgs,
		// Catching signals starts two threads, an eighth of a token's time. So this replaces the root's hook, and
		// runToken catches them only if there is something to wait for.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(cmd *cobra.Command, _ []string) error {
			release := holdStderrIfMixed(cmd)
			err := runToken(cmd, rows, rules, catchSignals)
			if err != nil {
				release()
			}
			return err
		},
	}
	cmd.Flags().SortFlags = false
	acceptSpellings(cmd)
	registerFlags(cmd, rows)
	return cmd
}

func runToken(cmd *cobra.Command, rows []authenticator.Flag, rules identity.Rules, catchSignals func()) error {
	clusterID, opts, err := readTokenFlags(cmd, rows, rules)
	if err != nil {
		return usage(err)
	}
	request, err := authenticator.ParseExecRequest(os.Getenv(authenticator.ExecInfoVariable))
	if err != nil {
		return err
	}
	opts.Stderr, opts.OpenTerminal, opts.BeforeWaiting = cmd.ErrOrStderr(), tokenTerminalOpener(cmd, request), catchSignals

	tok, err := token.Get(cmd.Context(), clusterID, opts)
	if problem.CauseOf(err) == problem.NoRegion {
		// A kubeconfig that names no region works on EC2 with either of the other token programs.
		if opts.Region = awscreds.InstanceRegion(cmd.Context(), opts); opts.Region != "" {
			tok, err = token.Get(cmd.Context(), clusterID, opts)
		}
	}
	if err != nil {
		return err
	}
	out := []byte(tok.Value + "\n")
	if !isOn(cmd, "token-only") {
		out = request.Answer(tok.Value, tok.Expires)
	}
	_, err = cmd.OutOrStdout().Write(out)
	return err
}
