package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// isCompletionRequest reports whether a shell is asking what the next word may be.
func isCompletionRequest(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// completeValues offers values for these flags wherever cmd or a command under it has them. The values come from local
// files only, and a file that cannot be read gives none: a completion is no place for an error.
func completeValues(cmd *cobra.Command) {
	profiles := func(*cobra.Command) ([]string, error) { return awscreds.ProfileNames(awscreds.Options{}) }
	for flag, values := range map[string]func(*cobra.Command) ([]string, error){
		"profile":        profiles,
		"lookup-profile": profiles,
		"sso-session":    func(*cobra.Command) ([]string, error) { return awscreds.SSOSessionNames(awscreds.Options{}) },
		"context":        contextNames,
		"authenticator":  authenticatorNames,
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, offer(values)) // This fails for a flag that the command lacks.
	}
	if strings.HasSuffix(cmd.Use, "[CONTEXT]") {
		cmd.ValidArgsFunction = offer(func(cmd *cobra.Command) ([]string, error) {
			if cmd.Flags().NArg() > 0 {
				return nil, nil
			}
			return contextNames(cmd)
		})
	}
	for _, sub := range cmd.Commands() {
		completeValues(sub)
	}
}

// offer completes a word with those of the values that start with what has been typed.
func offer(values func(*cobra.Command) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := values(cmd)
		names = slices.DeleteFunc(names, func(name string) bool {
			// Tabs and line ends have meanings of their own in the answer to the shell.
			return name == "" || !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, unicode.IsControl)
		})
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

func authenticatorNames(*cobra.Command) (names []string, _ error) {
	for _, program := range authenticator.Authenticators() {
		names = append(names, string(program))
	}
	return names, nil
}

func contextNames(cmd *cobra.Command) (names []string, _ error) {
	explicit, _ := cmd.Flags().GetString("kubeconfig")
	list, _, err := kubeconfig.LoadList(explicit)
	return list.ContextNames(), err
}
