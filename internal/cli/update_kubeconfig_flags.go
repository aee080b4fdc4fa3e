package cli

import (
	"cmp"
	"errors"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// The name that the AWS CLI gives the session of --assume-role-arn, which a trust policy may ask for.
const lookupSessionName = "EKSDescribeClusterSession"

// updateCommand is the command line of update-kubeconfig.
type updateCommand struct {
	name, region, path, endpointURL       string
	regions, profiles                     texts
	alias, userAlias, namespace, proxyURL string
	all, keepContext, dryRun, verbose     bool
	// login goes into the kubeconfig, and lookup signs the calls to EKS.
	login  authenticator.Login
	lookup identity.Identity
	list   kubeconfig.List
	// signers remembers what describeSigner found.
	signers map[lookupWay]string
}

func (u *updateCommand) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.SortFlags = false
	acceptSpellings(cmd)
	set.StringVar(&u.name, "name", "", "the cluster's `name` or ARN")
	set.BoolVar(&u.all, "all", false, "add every cluster in the region, and keep the current context")
	set.Var(&u.regions, "region", "the cluster's `region` (default: AWS_REGION, AWS_DEFAULT_REGION, then the profile's)")
	set.Var(&u.profiles, "profile", "the AWS `profile` that looks the cluster up and signs in")
	set.StringVar(&u.path, "kubeconfig", "", "the `file` to change (default: from KUBECONFIG, else ~/.kube/config)")
	set.StringVar(&u.login.RoleARN, "role-arn", "", "the `ARN` of a role to sign in as")
	set.StringVar(&u.lookup.RoleARN, "assume-role-arn", "", "the `ARN` of a role to look the cluster up as")
	set.StringVar(&u.login.ExternalID, "external-id", "", "the external `id` that the role asks for")
	set.StringVar(&u.login.SessionName, "session-name", "", "the `name` of the role's session")
	set.StringVar(&u.alias, "alias", "", "the context's `name` (default: the user's)")
	set.StringVar(&u.userAlias, "user-alias", "", "the user's `name` (default: the cluster's ARN)")
	set.StringVar(&u.namespace, "namespace", "", "the context's default `namespace`")
	set.StringVar(&u.proxyURL, "proxy-url", "", "the `URL` of a proxy for the cluster")
	registerAuthenticator(cmd, &u.login.Authenticator, authenticator.EKSAuth, "the `program` that signs in")
	set.BoolVar(&u.keepContext, "keep-context", false, "do not switch to the cluster's context")
	set.BoolVar(&u.dryRun, "dry-run", false, "print the merged file, and write nothing")
	set.BoolVar(&u.verbose, "verbose", false, "print the entries too")
	set.StringVar(&u.endpointURL, "endpoint-url", "", "the `URL` of the EKS API, for the look-up")

	registerFlags(cmd, authenticator.AWSGlobalFlags())
	// These do nothing on the AWS CLI's command either.
	registerFlags(cmd, []authenticator.Flag{{Spellings: "--output"}, {Spellings: "--query"}})
}

// resolve checks the command line, and works out the two identities.
func (u *updateCommand) resolve(cmd *cobra.Command) error {
	if err := cmp.Or(refuseEmptyValues(cmd.Flags()), checkForeignFlags(cmd, authenticator.AWSGlobalFlags())); err != nil {
		return err
	}
	switch {
	case u.all == (u.name != ""):
		return errors.New("give one of --name and --all")
	case u.all && u.alias+u.userAlias != "":
		return problem.New("--alias and --user-alias name one cluster's entries, so they do not go with --all", "use --name for that cluster")
	}
	u.region, u.lookup.Profile = u.regions.String(), u.profiles.String()
	for _, flag := range []string{"region", "profile"} {
		if given := *cmd.Flags().Lookup(flag).Value.(*texts); len(given) > 1 {
			cmd.PrintErrf("warning: only the last --%s, %q, counts here; `eksauth sync` takes several\n", flag, given.String())
		}
	}
	u.resolveIdentities()
	return flagError(u.faults())
}

func (u *updateCommand) resolveIdentities() {
	// The AWS CLI records the active profile in env, where exported keys win over it. A profile
	// given as a flag won over them in the look-up, so it is written as a flag too.
	if profile := cmp.Or(u.lookup.Profile, os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE")); profile != "" {
		u.login.Env = map[string]string{"AWS_PROFILE": profile}
	}
	if u.login.Authenticator.Expresses("profile") {
		u.login.Profile = u.lookup.Profile
	}
	if u.lookup.RoleARN != "" && u.lookup.RoleARN == u.login.RoleARN {
		u.lookup.ExternalID, u.lookup.SessionName = u.login.ExternalID, u.login.SessionName
	}
}

func (u *updateCommand) faults() problem.Fields {
	faults := append(u.login.Faults(), render.Names{ContextName: u.alias, UserName: u.userAlias}.Faults()...)
	check := func(flag, value string, check func(string) error) {
		if value != "" {
			faults.AddError(flag, check(value))
		}
	}
	if u.name != "" {
		faults = append(faults, authenticator.Target{ClusterName: u.name, Region: u.region}.Faults()...)
	}
	check("region", u.region, awsname.CheckRegion)
	check("profile", u.lookup.Profile, awsname.CheckProfile)
	check("kubeconfig", u.path, kubefile.CheckPath)
	check("namespace", u.namespace, merge.CheckNamespace)
	check("proxy-url", u.proxyURL, render.CheckProxyURL)
	check("assume-role-arn", u.lookup.RoleARN, func(arn string) error {
		_, err := awsname.ParseRole(arn)
		return err
	})
	check("endpoint-url", u.endpointURL, func(text string) error {
		if parsed, err := url.Parse(text); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
			return problem.New("is not a URL", "use the form https://eks.eu-west-1.amazonaws.com")
		}
		return nil
	})
	return faults
}
