package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// readTokenFlags checks the command line of token, and returns what to sign and who signs.
func readTokenFlags(cmd *cobra.Command, rows []authenticator.Flag, rules identity.Rules) (clusterID string, opts awscreds.Options, err error) {
	var mayBeEmpty []string
	if rules == identity.CLIRules {
		mayBeEmpty = []string{"profile"} // The AWS CLI ignores an empty one, such as a Terraform variable gives.
	}
	if err := cmp.Or(refuseEmptyValues(cmd.Flags(), mayBeEmpty...), checkForeignFlags(cmd, rows)); err != nil {
		return "", opts, err
	}
	var inv authenticator.Invocation
	for _, row := range rows {
		for _, value := range flagValues(cmd, row) {
			if err := inv.Set(row, value); err != nil {
				return "", opts, fmt.Errorf("%s %w", row.Name(), err)
			}
		}
	}
	if cmp.Or(inv.Output, "json") != "json" {
		return "", opts, problem.New("--output can only be json", "for the bare token, use --token-only")
	}
	opts = awscreds.Options{Identity: inv.Identity, Rules: rules, CacheProcess: inv.Cache, NoCache: inv.NoCache, AutoLogin: inv.AutoLogin}
	if clusterID, opts.Region, err = clusterToSign(inv.Target); err != nil {
		return "", opts, err
	}
	if opts.LastRole() == "" && inv.OutpostClusterID != "" {
		ignoreAsAuthenticatorDoes(cmd, &opts)
	}
	return clusterID, opts, flagError(opts.Faults())
}

func isOn(cmd *cobra.Command, name string) bool {
	on, _ := cmd.Flags().GetBool(name) // The table has the switch.
	return on
}

func clusterToSign(target authenticator.Target) (id, region string, err error) {
	if (target.ClusterName == "") == (target.OutpostClusterID == "") {
		return "", "", errors.New("give one of --cluster-name and --cluster-id")
	}
	id, region = target.SignedName(), target.Region
	if strings.HasPrefix(target.ClusterName, "arn:") {
		parsed, err := awsname.ParseClusterRef(target.ClusterName)
		if err != nil {
			return "", "", fmt.Errorf("--cluster-name %w", err)
		}
		if cmp.Or(region, parsed.Region) != parsed.Region {
			return "", "", problem.New("--region is not the region in the cluster's ARN", "leave --region out")
		}
		region = parsed.Region
	}
	if err := token.CheckClusterID(id); err != nil {
		return "", "", fmt.Errorf("the cluster's name %w", err)
	}
	if region != "" {
		if err := awsname.CheckRegion(region); err != nil {
			return "", "", fmt.Errorf("--region %w", err)
		}
	}
	return id, region, nil
}

// ignoreAsAuthenticatorDoes keeps `token -i` working with role options but no role, which aws-iam-authenticator allows.
func ignoreAsAuthenticatorDoes(cmd *cobra.Command, opts *awscreds.Options) {
	if opts.ExternalID != "" || opts.SessionName != "" || opts.ForwardSessionName {
		cmd.PrintErrln("warning: with no --role-arn, --external-id, --session-name and --forward-session-name have no effect")
		opts.ExternalID, opts.SessionName, opts.ForwardSessionName = "", "", false
	}
	if os.Getenv("DEFAULT_ROLE") != "" {
		cmd.PrintErrln("warning: aws-iam-authenticator would assume the role in DEFAULT_ROLE, and eksauth does not; pass it as --role-arn")
	}
}
