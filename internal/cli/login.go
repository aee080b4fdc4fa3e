package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

type loginCommand struct {
	region            string
	device, noBrowser bool
}

func newLoginCommand() *cobra.Command {
	l := &loginCommand{}
	cmd := &cobra.Command{
		Use:   "login [URL]",
		Short: "Log in to IAM Identity Center (SSO)",
		Long: `Log in to IAM Identity Center (SSO) in a browser. The AWS CLI shares the login.

The first time, give the URL of your AWS access portal and --sso-region. That adds an
sso-session section to the AWS config file, which --sso-session can name.

With no URL, --profile or --sso-session, it is the login of AWS_PROFILE or the default
profile, or else of the only sso-session section.`,
		Example: `  eksauth login https://example.awsapps.com/start --sso-region us-east-1
  eksauth login --sso-session work
  eksauth login --profile prod --use-device-code --no-browser`,
		Args: cobra.MaximumNArgs(1),
	}
	readOptions := registerPortalFlags(cmd)
	cmd.Flags().StringVar(&l.region, "sso-region", "", "with a URL, the `region` of that portal")
	cmd.Flags().BoolVar(&l.device, "use-device-code", false, "approve in a browser on any machine, as over SSH or in a container")
	cmd.Flags().BoolVar(&l.noBrowser, "no-browser", false, "only print the address")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := readOptions()
		switch {
		case err != nil:
			return err
		case len(args) == 1:
			return l.byAddress(cmd, opts, args[0])
		case l.region != "":
			return usage(problem.New("--sso-region goes only with the URL of a portal", "give the URL too, or leave out --sso-region"))
		}
		return l.byName(cmd, opts)
	}
	return cmd
}

// byName logs in to a portal that the config file has.
func (l *loginCommand) byName(cmd *cobra.Command, opts awscreds.Options, otherAddresses ...string) error {
	portal, err := awscreds.SSOPortal(opts)
	if err != nil {
		return err
	}
	if err := l.logIn(cmd, portal); err != nil {
		return err
	}
	printNextSteps(cmd, portal, opts, otherAddresses)
	return nil
}

// byAddress logs in to a portal that the config file may lack. A wrong address or region leaves that file as it is.
func (l *loginCommand) byAddress(cmd *cobra.Command, opts awscreds.Options, typed string) error {
	address, err := sso.ParseStartURL(typed)
	if err != nil {
		return usage(err)
	}
	if opts.Profile != "" {
		return usage(problem.New("a URL and --profile each name a login", "give only one of them"))
	}
	if l.region != "" {
		var faults problem.Fields
		if faults.AddError("sso-region", awsname.CheckRegion(l.region)); len(faults) > 0 {
			return usage(flagError(faults))
		}
	}
	files, err := awscreds.ReadFiles(opts)
	if err != nil {
		return err
	}
	portal, err := awscreds.NewSSOPortal(opts, cmp.Or(opts.SSOSession, address), address, l.region)
	if err != nil {
		return err
	}
	portal.Session = opts.SSOSession // If it is empty, FindSession chooses a name.
	portal.LoginCommand = shell.Command("eksauth", "login", address).Flag("--sso-region", l.region).Flag("--sso-session", opts.SSOSession).String()
	portal, isNew, err := portal.FindSession(cmd.Context(), files)
	if problem.CauseOf(err) == problem.WrongUsage {
		return usage(err)
	} else if err != nil {
		return err
	}
	if opts.SSOSession = portal.Session; !isNew {
		return l.byName(cmd, opts, address)
	}
	if err := l.logIn(cmd, portal); err != nil {
		return err
	}
	if err := portal.AddSession(cmd.Context(), files); err != nil {
		return err
	}
	cmd.PrintErrf("Added sso-session %q to %s.\n", portal.Session, files.Config.Path)
	printNextSteps(cmd, portal, opts, []string{address})
	return nil
}

func (l *loginCommand) logIn(cmd *cobra.Command, portal sso.Portal) (err error) {
	ask := func(approval sso.Approval) {
		cmd.PrintErrf("To log in to %q, open this address:\n\n  %s\n\n", portal.Name(), approval.Address)
		if approval.Code != "" {
			cmd.PrintErrf("Check that the page shows the code %s.\n", approval.Code)
		} else {
			cmd.PrintErrln("If your browser is on another machine, press Ctrl-C and add --use-device-code.")
		}
	}
	if l.noBrowser {
		err = portal.Login(cmd.Context(), l.device, ask)
	} else {
		err = portal.LoginInBrowser(cmd.Context(), l.device, ask, func(why error) {
			cmd.PrintErrf("warning: no browser was opened: %v; open the address yourself, or set BROWSER\n", why)
		})
	}
	if err == nil {
		cmd.PrintErrf("Logged in to %q.\n", portal.Name())
	}
	return err
}

// registerPortalFlags adds the flags that name a login, and returns the function that reads them once they are parsed.
func registerPortalFlags(cmd *cobra.Command) func() (awscreds.Options, error) {
	opts := awscreds.Options{}
	cmd.Flags().StringVar(&opts.Profile, "profile", "", "the AWS `profile` that uses the login, itself or through source_profile")
	cmd.Flags().StringVar(&opts.SSOSession, "sso-session", "", "the `name` of the login's sso-session section in the AWS config file")
	return func() (awscreds.Options, error) {
		if err := refuseEmptyValues(cmd.Flags()); err != nil {
			return opts, usage(err)
		}
		if opts.Profile != "" && opts.SSOSession != "" {
			return opts, usage(problem.New("--profile and --sso-session each name a login", "give only one of them"))
		}
		opts.Stderr = cmd.ErrOrStderr()
		return opts, nil
	}
}
