package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// printNextSteps ends a login that has succeeded. The portal may also be known by otherAddresses.
func printNextSteps(cmd *cobra.Command, portal sso.Portal, opts awscreds.Options, otherAddresses []string) {
	for _, other := range awscreds.OtherLogins(opts, portal, otherAddresses...) {
		if !other.IsLive {
			cmd.PrintErrf("Profile %q keeps a login of its own to this portal, and is not logged in. To use it, run `%s`.\n",
				other.Profile, shell.Command("eksauth", "login").Flag("--profile", other.Profile))
		}
	}
	cmd.PrintErrln(stepAfterLogin(portal, opts))
}

// stepAfterLogin returns the last line of login: kubectl for someone whose kubeconfig uses the login, and else sync.
func stepAfterLogin(portal sso.Portal, opts awscreds.Options) string {
	if context := contextUsing(portal); context != "" {
		return fmt.Sprintf("next: use your clusters, as in `%s`", shell.Command("kubectl").Flag("--context", context).Args("auth", "whoami"))
	}
	profile := cmp.Or(identity.NewSigner(opts.Identity, opts.Rules, nil).In(os.LookupEnv).ActiveProfile(), awsprofile.Default)
	sync := shell.Command("eksauth", "sync")
	if opts.Profile != "" || portal.Session == "" {
		sync = sync.Flag("--profile", profile)
	} else {
		sync = sync.Flag("--sso-session", portal.Session).Args("--write-profiles")
	}
	files, _ := awscreds.ReadFiles(opts) // A fault in them only means that no region is known.
	settings, _ := files.Profile(profile)
	if region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), settings.Text("region")); region != "" {
		return fmt.Sprintf("next: add your clusters with `%s`", sync.Flag("--region", region))
	}
	return fmt.Sprintf("next: add your clusters with `%s`, where REGION is their region", sync.Flag("--region", "REGION"))
}

// mostProfilesTried keeps a kubeconfig with thousands of other profiles from holding up a line of advice.
const mostProfilesTried = 50

// contextUsing returns a context that signs through the login, preferring the current one, or "".
func contextUsing(portal sso.Portal) string {
	list, _, _ := kubeconfig.OpenList("") // What cannot be read has no context to offer.
	usesLogin := map[identity.Signer]bool{}
	for _, name := range append([]string{list.CurrentContext()}, list.ContextNames()...) {
		user := list.Body(kubeconfig.Users, kubeconfig.PairedKey(list.Body(kubeconfig.Contexts, name), kubeconfig.Users).Name)
		signer := kubeconfig.BlockOf(user).Signer()
		uses, known := usesLogin[signer]
		if profile := signer.ActiveProfile(); !known && signer.SSOSession == "" && profile != "" && len(usesLogin) < mostProfilesTried {
			other, err := awscreds.SSOPortal(awscreds.Options{Identity: identity.Identity{Profile: profile}, Rules: signer.Rules, Env: signer.Env()})
			uses = err == nil && other.Name() == portal.Name()
			usesLogin[signer] = uses
		}
		if uses || signer.SSOSession == portal.Name() {
			return name
		}
	}
	return ""
}
