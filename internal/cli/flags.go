package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// roleAsRoleARN takes --role for --role-arn, as the AWS CLI does.
func roleAsRoleARN(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "role" {
		return "role-arn"
	}
	return pflag.NormalizedName(name)
}

// acceptAWSCLISwitches accepts the AWS CLI's global switches that ask for what we do anyway. Each command on the way
// to get-token must know them, or it would take the next word for their value.
func acceptAWSCLISwitches(cmd *cobra.Command) {
	for _, name := range []string{"no-cli-pager", "no-cli-auto-prompt", "no-paginate"} {
		cmd.Flags().Bool(name, false, "")
		hide(cmd.Flags(), name)
	}
}

func hide(set *pflag.FlagSet, names ...string) {
	for _, name := range names {
		set.Lookup(name).Hidden = true
	}
}

func registerAuthenticator(cmd *cobra.Command, to *authenticator.Authenticator, value authenticator.Authenticator, purpose string) {
	cmd.Flags().StringVar((*string)(to), "authenticator", string(value), purpose+": awsCli, iamAuthenticator, eksauth or pulumi")
	var names []string
	for _, program := range authenticator.Authenticators() {
		names = append(names, string(program))
	}
	_ = cmd.RegisterFlagCompletionFunc("authenticator", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// refuseEmptyValues keeps `--role-arn "$UNSET"` from signing as someone else.
func refuseEmptyValues(set *pflag.FlagSet) (err error) {
	set.Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" {
			err = problem.New("--"+flag.Name+" is empty", "give it a value, or leave it out")
		}
	})
	return err
}

// flagError reports the first of faults, if any, by the name of the flag that stands for its input.
func flagError(faults problem.Fields) error {
	if len(faults) == 0 {
		return nil
	}
	fault := faults[0]
	flag := map[string]string{
		"clusterName": "name", "contextName": "alias", "userName": "user-alias",
		"roleArn": "role-arn", "externalId": "external-id", "sessionName": "session-name",
		"sessionTags": "session-tag", "sourceIdentity": "source-identity", "durationSeconds": "duration",
	}[fault.Path]
	return problem.New("--"+cmp.Or(flag, fault.Path)+" "+fault.Cause, strings.ReplaceAll(fault.Fix, "set authenticator", "set --authenticator"))
}
