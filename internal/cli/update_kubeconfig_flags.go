package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/update"
)

// updateCommand is the command line of update-kubeconfig.
type updateCommand struct {
	update.Request
	path              string
	regions, profiles texts
	all, verbose      bool
}

func (u *updateCommand) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	acceptSpellings(cmd)
	set.StringVar(&u.Name, "name", "", "the cluster's `name` or ARN")
	set.BoolVar(&u.all, "all", false, "add every cluster in the region, and keep the current context")
	set.Var(&u.regions, "region", "the cluster's `region` (default: AWS_REGION, AWS_DEFAULT_REGION, then the profile's)")
	set.Var(&u.profiles, "profile", "the AWS `profile` that looks the cluster up and signs in")
	set.StringVar(&u.Login.SSOSession, "sso-session", "", "the `name` of an [sso-session] section whose login does both, in place of a profile")
	set.StringVar(&u.Login.SSOAccount, "sso-account", "", "the `id` of the account, with --sso-session")
	set.StringVar(&u.Login.SSORole, "sso-role", "", "the `name` of the SSO role, with --sso-session")
	set.StringVar(&u.path, "kubeconfig", "", "the `file` to change (default: from KUBECONFIG, else ~/.kube/config)")
	set.StringVar(&u.Login.RoleARN, "role-arn", "", "the `ARN` of a role to sign in as")
	set.StringVar(&u.LookupRoleARN, "assume-role-arn", "", "the `ARN` of a role to look the cluster up as")
	set.StringVar(&u.Login.ExternalID, "external-id", "", "the external `id` that the role asks for")
	set.StringVar(&u.Login.SessionName, "session-name", "", "the `name` of the role's session")
	set.StringVar(&u.Alias, "alias", "", "the context's `name` (default: that of --user-alias, else the cluster's ARN)")
	set.StringVar(&u.UserAlias, "user-alias", "", "the user's `name` (default: the cluster's ARN)")
	set.StringVar(&u.Namespace, "namespace", "", "the context's default `namespace`")
	set.StringVar(&u.ProxyURL, "proxy-url", "", "the `URL` of a proxy for the cluster")
	registerAuthenticator(cmd, &u.Login.Authenticator, authenticator.EKSAuth, "the `program` that signs in")
	registerCommand(cmd, &u.Login.Command)
	set.BoolVar(&u.Login.AutoLogin, "auto-login", false, "open the browser whenever the SSO login has ended; --auto-login=false takes that out of an entry")
	set.BoolVar(&u.Login.Cache, "cache", false, "cache the credentials of a credential_process; --cache=false takes that out of an entry")
	set.BoolVar(&u.KeepContext, "keep-context", false, "do not switch to the cluster's context")
	set.BoolVar(&u.DryRun, "dry-run", false, "print the merged file, and write nothing")
	set.BoolVar(&u.verbose, "verbose", false, "print the entries too")
	set.StringVar(&u.EndpointURL, "endpoint-url", "", "the `URL` of the EKS API, for the look-up")

	registerFlags(cmd, authenticator.AWSGlobalFlags())
	// These do nothing on the AWS CLI's command either.
	registerFlags(cmd, []authenticator.Flag{{Spellings: "--output"}, {Spellings: "--query"}})
}

// resolve checks the command line, and completes the request from it.
func (u *updateCommand) resolve(cmd *cobra.Command) error {
	if err := cmp.Or(refuseEmptyValues(cmd.Flags()), checkForeignFlags(cmd, authenticator.AWSGlobalFlags())); err != nil {
		return err
	}
	switch {
	case u.all == (u.Name != ""):
		return errors.New("give one of --name and --all")
	case u.all && u.Alias+u.UserAlias != "":
		return problem.New("--alias and --user-alias name one cluster's entries, so they do not go with --all", "use --name for that cluster")
	}
	u.Region, u.Login.Profile = u.regions.String(), u.profiles.String()
	for _, flag := range []string{"region", "profile"} {
		if given := *cmd.Flags().Lookup(flag).Value.(*texts); len(given) > 1 {
			cmd.PrintErrf("warning: only the last --%s, %q, counts here; `eksauth sync` takes several\n", flag, given.String())
		}
	}
	u.Without.AutoLogin = cmd.Flags().Changed("auto-login") && !u.Login.AutoLogin
	u.Without.Cache = cmd.Flags().Changed("cache") && !u.Login.Cache
	faults := u.Faults()
	faults.AddError("kubeconfig", kubefile.CheckPath(u.path))
	return flagError(faults)
}
