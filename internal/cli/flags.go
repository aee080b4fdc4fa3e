package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func registerAuthenticator(cmd *cobra.Command, to *authenticator.Authenticator, value authenticator.Authenticator, purpose string) {
	cmd.Flags().StringVar((*string)(to), "authenticator", string(value), purpose+": awsCli, iamAuthenticator, eksauth or pulumi")
}

// refuseEmptyValues keeps `--role-arn "$UNSET"` from signing as someone else.
func refuseEmptyValues(set *pflag.FlagSet, except ...string) (err error) {
	set.Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" && !slices.Contains(except, flag.Name) {
			err = problem.New("--"+flag.Name+" is empty", "give it a value, or leave it out")
		}
	})
	return err
}

// registerFlags adds rows of a token program's table to a command's flags.
func registerFlags(cmd *cobra.Command, rows []authenticator.Flag) {
	set := cmd.Flags()
	for _, row := range rows {
		name, short := strings.TrimPrefix(row.Name(), "--"), ""
		if last := row.Spellings[strings.LastIndex(row.Spellings, " ")+1:]; len(last) == 2 {
			short = last[1:]
		}
		if row.Switch {
			set.BoolP(name, short, false, row.Help)
		} else {
			set.VarP(new(texts), name, short, row.Help)
		}
		set.Lookup(name).Hidden = row.Help == ""
	}
}

// texts is each value that a flag was given.
type texts []string

func (t *texts) Set(value string) error {
	*t = append(*t, value)
	return nil
}

func (t *texts) Type() string { return "string" }

// String returns the last value, which is the one that counts for most flags.
func (t *texts) String() string {
	if len(*t) == 0 {
		return ""
	}
	return (*t)[len(*t)-1]
}

// flagValues returns what the command line gave a registered row.
func flagValues(cmd *cobra.Command, row authenticator.Flag) []string {
	flag := cmd.Flags().Lookup(strings.TrimPrefix(row.Name(), "--"))
	if !flag.Changed {
		return nil
	}
	if all, ok := flag.Value.(*texts); ok {
		return *all
	}
	return []string{flag.Value.String()}
}

// acceptSpellings makes a command take every long spelling that our token command has for a flag, such as --role.
func acceptSpellings(cmd *cobra.Command) {
	aliases := map[string]string{}
	for _, row := range authenticator.EKSAuth.Flags() {
		for spelling := range strings.FieldsSeq(row.Spellings) {
			if alias, isLong := strings.CutPrefix(spelling, "--"); isLong && spelling != row.Name() {
				aliases[alias] = strings.TrimPrefix(row.Name(), "--")
			}
		}
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(aliases[name], name))
	})
}

// acceptAWSCLISwitches is for each command on the way to get-token, or it would take the next word for a switch's value.
func acceptAWSCLISwitches(cmd *cobra.Command) {
	registerFlags(cmd, slices.DeleteFunc(authenticator.AWSGlobalFlags(), func(row authenticator.Flag) bool { return !row.Switch }))
}

// checkForeignFlags refuses the peers' flags that we cannot honour, and warns of those that do nothing here.
func checkForeignFlags(cmd *cobra.Command, rows []authenticator.Flag) error {
	for _, row := range rows {
		switch {
		case row.Help != "" || flagValues(cmd, row) == nil:
		case row.Refusal != "":
			return problem.New("the AWS CLI's "+row.Name()+" is not supported", row.Refusal)
		case row.Effect == authenticator.NotPortable:
			cmd.PrintErrf("warning: the AWS CLI's %s has no effect here\n", row.Name())
		}
	}
	return nil
}

// flagError reports the first of faults, if any, by the name of the flag that stands for its input.
func flagError(faults problem.Fields) error {
	if len(faults) == 0 {
		return nil
	}
	fault := faults[0]
	flag := map[string]string{"clusterName": "--name", "contextName": "--alias", "userName": "--user-alias"}[fault.Path]
	if row, ok := authenticator.EKSAuth.FlagFor(fault.Path); ok {
		flag = cmp.Or(flag, row.Name())
	}
	if field, inChain := strings.CutPrefix(fault.Path, "assumeRoles["); inChain {
		flag = "--assume-role[" + field
	}
	return problem.New(cmp.Or(flag, "--"+fault.Path)+" "+fault.Cause, strings.ReplaceAll(fault.Fix, "set authenticator", "set --authenticator"))
}
