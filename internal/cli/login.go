package cli

import (
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

func newLoginCommand() *cobra.Command {
	var device, noBrowser bool
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Log in to IAM Identity Center (SSO)",
		Long: `Log in to IAM Identity Center (SSO) in a browser. The AWS CLI shares the login.

With neither --profile nor --sso-session, it is the login of AWS_PROFILE or the default
profile, or else of the only sso-session section.`,
		Example: `  eksauth login --sso-session work
  eksauth login --profile prod --use-device-code --no-browser`,
		Args: cobra.NoArgs,
	}
	findPortal := registerPortalFlags(cmd)
	cmd.Flags().BoolVar(&device, "use-device-code", false, "approve in a browser on any machine, as over SSH or in a container")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		portal, err := findPortal()
		if err != nil {
			return err
		}
		err = portal.Login(cmd.Context(), device, func(approval sso.Approval) {
			cmd.PrintErrf("To log in to %q, open this address:\n\n  %s\n\n", portal.Name(), approval.Address)
			if approval.Code != "" {
				cmd.PrintErrf("Check that the page shows the code %s.\n", approval.Code)
			} else {
				cmd.PrintErrln("If your browser is on another machine, press Ctrl-C and add --use-device-code.")
			}
			if noBrowser {
				return
			}
			if err := openBrowser(approval.Address); err != nil {
				cmd.PrintErrf("warning: no browser was opened: %v\n", err)
			}
		})
		if err == nil {
			cmd.PrintErrf("Logged in to %q.\n", portal.Name())
		}
		return err
	}
	return cmd
}

// registerPortalFlags adds the flags that name a login, and returns the function that finds it once they are parsed.
func registerPortalFlags(cmd *cobra.Command) func() (sso.Portal, error) {
	var opts awscreds.Options
	cmd.Flags().StringVar(&opts.Profile, "profile", "", "the AWS `profile` that uses the login, itself or through source_profile")
	cmd.Flags().StringVar(&opts.SSOSession, "sso-session", "", "the `name` of the login's sso-session section in the AWS config file")
	return func() (sso.Portal, error) {
		if err := refuseEmptyValues(cmd.Flags()); err != nil {
			return sso.Portal{}, usage(err)
		}
		if opts.Profile != "" && opts.SSOSession != "" {
			return sso.Portal{}, usage(problem.New("--profile and --sso-session each name a login", "give only one of them"))
		}
		opts.Rules, opts.Stderr = identity.CLIRules, cmd.ErrOrStderr()
		return awscreds.SSOPortal(opts)
	}
}

// openBrowser starts the program that BROWSER names, or else the system's.
func openBrowser(address string) error {
	// The device flow's address comes from the network, and the system would open a file or a program too.
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return errors.New("that is not the address of a web page")
	}
	if browser := os.Getenv("BROWSER"); browser != "" && child.Start(browser, address) == nil {
		return nil
	}
	switch runtime.GOOS {
	case "darwin":
		return child.Start("open", address)
	case "windows":
		return child.Start("rundll32", "url.dll,FileProtocolHandler", address)
	}
	return child.Start("xdg-open", address)
}
