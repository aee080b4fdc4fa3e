package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

func newLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout",
		Short: "End an SSO login, and remove it and its cached sessions",
		Long: `End a login to IAM Identity Center (SSO) at AWS, and remove it and its cached sessions
from this machine. The login is chosen as by "eksauth login"; others stay.`,
		Example: "  eksauth logout --sso-session work",
		Args:    cobra.NoArgs,
	}
	readOptions := registerPortalFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := readOptions()
		if err != nil {
			return err
		}
		portal, err := awscreds.SSOPortal(opts)
		if err != nil {
			return err
		}
		found, err := portal.Logout(cmd.Context())
		if err = cmp.Or(err, awscreds.ForgetLogin(opts, portal)); err != nil {
			return err
		}
		if found {
			cmd.PrintErrf("Logged out of %q.\n", portal.Name())
		} else {
			cmd.PrintErrf("You were not logged in to %q.\n", portal.Name())
		}
		if other := portal.OtherPortal(); other != "" {
			cmd.PrintErrf("The login of that name is for another portal, %q, and stays. Log out with the config file that names that portal.\n", other)
		}
		for _, other := range awscreds.OtherLogins(opts, portal) {
			if other.IsStored {
				cmd.PrintErrf("Profile %q has a login of its own to that portal. To end it, run `%s`.\n",
					other.Profile, shell.Command("eksauth", "logout").Flag("--profile", other.Profile))
			}
		}
		return nil
	}
	return cmd
}
