package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
	"github.com/pulumieksauth/pulumi-eksauth/internal/update"
)

func newUpdateKubeconfigCommand() *cobra.Command {
	u := &updateCommand{}
	cmd := &cobra.Command{
		Use:   "update-kubeconfig",
		Short: "Add an EKS cluster to your kubeconfig, or bring its entries up to date",
		Long: `Add an EKS cluster to your kubeconfig, or bring its entries up to date.

It takes the flags of "aws eks update-kubeconfig" and names its entries the same
way, so it takes that command's entries over in place. Comments, other entries
and what you added by hand stay as they are, and no other context's server or
signer changes.`,
		Example: `  eksauth update-kubeconfig --name orchid --region eu-west-1
  eksauth update-kubeconfig --all --profile staging
  eksauth update-kubeconfig --name orchid --region eu-west-1 --sso-session work --sso-account 111122223333 --sso-role Developer`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return u.run(cmd) },
	}
	u.register(cmd)
	return cmd
}

func (u *updateCommand) run(cmd *cobra.Command) error {
	if err := u.resolve(cmd); err != nil {
		return usage(err)
	}
	list, err := openKubeconfigs(cmd, u.path)
	if err != nil {
		return err
	}
	status := newStatusLine(cmd)
	u.AWS = awscreds.Options{OpenTerminal: terminalOpener(cmd), Stderr: status}
	u.Progress = func(done, total int) { status.show("Looked up %d of %d clusters", done, total) }
	u.Warn = func(text string) { _, _ = fmt.Fprintln(status, "warning:", text) }
	result, err := update.Run(cmd.Context(), list, u.Request)
	status.clear()

	var reports, commands []string
	for _, file := range result.Files {
		report, reportErr := u.report(file)
		reports, err = append(reports, report), cmp.Or(err, reportErr)
		for _, user := range file.Entries.Users {
			commands = append(commands, user.User.Exec.Command)
		}
	}
	separator := ""
	if u.DryRun {
		separator = "\n---\n"
	}
	_, printErr := fmt.Fprint(cmd.OutOrStdout(), strings.Join(reports, separator))
	slices.Sort(commands)
	for _, command := range slices.Compact(commands) {
		warnIfKubectlCannotRun(cmd, command)
	}
	if err = cmp.Or(err, printErr); err == nil && result.Incomplete {
		return errReported
	}
	return err
}

// report returns what to print about one file.
func (u *updateCommand) report(file update.File) (string, error) {
	if u.DryRun {
		return string(file.Merged), nil
	}
	var text strings.Builder
	for _, context := range file.Entries.Contexts {
		// This is the AWS CLI's wording, which scripts rely on.
		if file.IsNew[context.Name] {
			fmt.Fprintf(&text, "Added new context %s to %s\n", context.Name, file.Path)
		} else {
			fmt.Fprintf(&text, "Updated context %s in %s\n", context.Name, file.Path)
		}
	}
	if !u.verbose {
		return text.String(), nil
	}
	entries, err := withoutSecrets(file.Entries).YAML()
	return text.String() + "Entries:\n\n" + entries, err
}

func withoutSecrets(config kubeconfig.Config) kubeconfig.Config {
	hide := secret.Redactor{Mask: "xxxxx"}
	for i, entry := range config.Clusters {
		config.Clusters[i].Cluster.ProxyURL = hide.Value("proxy-url", entry.Cluster.ProxyURL)
	}
	for _, entry := range config.Users {
		for i, variable := range entry.User.Exec.Env {
			entry.User.Exec.Env[i].Value = hide.Value(variable.Name, variable.Value)
		}
	}
	return config
}
