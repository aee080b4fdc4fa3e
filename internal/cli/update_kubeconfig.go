package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

func newUpdateKubeconfigCommand() *cobra.Command {
	u := &updateCommand{signers: map[lookupWay]string{}}
	cmd := &cobra.Command{
		Use:   "update-kubeconfig",
		Short: "Add an EKS cluster to your kubeconfig, or bring its entries up to date",
		Long: `Add an EKS cluster to your kubeconfig, or bring its entries up to date.

It takes the flags of "aws eks update-kubeconfig" and names its entries the same
way, so it takes that command's entries over in place. Comments, other entries
and what you added by hand stay as they are, and no other context's server or
signer changes.`,
		Example: `  eksauth update-kubeconfig --name orchid --region eu-west-1
  eksauth update-kubeconfig --all --profile staging`,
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
	var err error
	if u.list, err = openKubeconfigs(cmd, u.path); err != nil {
		return err
	}
	found, incomplete, err := u.findClusters(cmd)
	if err != nil {
		return err
	}

	byFile := map[string][]eksapi.Info{}
	for _, info := range found {
		path := u.list.Choose(kubeconfig.Has(kubeconfig.Clusters, info.ARN))
		byFile[path] = append(byFile[path], info)
	}
	separator := ""
	for _, path := range u.list.Paths() {
		if len(byFile[path]) == 0 {
			continue
		}
		if u.dryRun {
			_, _ = fmt.Fprint(cmd.OutOrStdout(), separator)
			separator = "\n---\n"
		}
		if err := u.update(cmd, path, byFile[path]); err != nil {
			return err
		}
	}
	if len(found) > 0 {
		u.warnOfOtherAccount(cmd, found[0])
		warnIfKubectlCannotRun(cmd, u.login.Authenticator.Program())
	}
	if incomplete {
		return errReported
	}
	return nil
}

// warnOfOtherAccount is for a cluster of the same name that the look-up found in the wrong account.
func (u *updateCommand) warnOfOtherAccount(cmd *cobra.Command, found eksapi.Info) {
	cluster, _ := awsname.ParseClusterRef(found.ARN)
	if role, err := awsname.ParseRole(u.login.RoleARN); err == nil && role.Account != cluster.Account {
		cmd.PrintErrf("warning: --role-arn is in account %s, but the cluster that was found is in %s; "+
			"if you meant a cluster in the role's account, give the role as --assume-role-arn too\n", role.Account, cluster.Account)
	}
}

// names returns the names that the AWS CLI gives a cluster's context and user.
func (u *updateCommand) names(clusterARN string) (context, user string) {
	return cmp.Or(u.alias, u.userAlias, clusterARN), cmp.Or(u.userAlias, clusterARN)
}

// entries returns the entries for the clusters.
func (u *updateCommand) entries(cmd *cobra.Command, clusters []eksapi.Info) kubeconfig.Config {
	config := kubeconfig.Config{APIVersion: "v1", Kind: "Config"}
	for _, info := range clusters {
		block := u.loginFor(cmd.Context(), info.ARN).Exec(targetOf(info))
		context, user := u.names(info.ARN)
		config.Clusters = append(config.Clusters, kubeconfig.NamedCluster{Name: info.ARN, Cluster: kubeconfig.Cluster{
			Server: info.Endpoint, CertificateAuthorityData: info.CertificateAuthorityData, ProxyURL: u.proxyURL,
		}})
		config.Contexts = append(config.Contexts, kubeconfig.NamedContext{
			Name: context, Context: kubeconfig.Context{Cluster: info.ARN, User: user, Namespace: u.namespace},
		})
		config.Users = append(config.Users, kubeconfig.NamedUser{Name: user, User: kubeconfig.User{Exec: &block}})
	}
	return config
}

// update merges the clusters into one file, with one write.
func (u *updateCommand) update(cmd *cobra.Command, path string, clusters []eksapi.Info) error {
	var written *kubeconfig.Document
	var results, notes []string
	current := ""
	if !u.all && !u.keepContext {
		current, _ = u.names(clusters[0].ARN)
	}
	apply := func(doc *kubeconfig.Document) error {
		config := u.entries(cmd, clusters)
		entries, err := kubeconfig.DocumentOf(config)
		if err != nil {
			return err
		}
		for _, context := range config.Contexts {
			// The AWS CLI's wording, and its test for it, which scripts rely on.
			format := "Added new context %s to %s\n"
			if doc.Entry(kubeconfig.Clusters, context.Context.Cluster) != nil {
				format = "Updated context %s in %s\n"
			}
			results = append(results, fmt.Sprintf(format, context.Name, path))
			notes = append(notes, u.changeOfRules(cmd.Context(), context.Context.Cluster)...)
		}
		var said []string
		written, said = merge.NewWriter(u.list, doc).Contexts(entries, u.userAlias != "")
		if notes = append(notes, said...); current != "" {
			kubeconfig.SetCurrentContext(doc, current)
		}
		return nil
	}

	var onFiles []string
	var err error
	if u.dryRun {
		var merged []byte
		merged, onFiles, err = u.list.Preview(path, apply)
		results = []string{string(merged)}
	} else {
		onFiles, err = u.list.Edit(cmd.Context(), path, apply)
	}
	if err != nil {
		return err
	}
	printWarnings(cmd, slices.Concat(notes, u.list.Shadows(path, written.Keys(), current), onFiles))
	if u.verbose && !u.dryRun {
		kubeconfig.SetCurrentContext(written, current)
		shown, err := withoutSecrets(written).YAML()
		if err != nil {
			return err
		}
		results = append(results, "Entries:\n\n", shown)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), strings.Join(results, ""))
	return err
}

func withoutSecrets(entries *kubeconfig.Document) kubeconfig.Config {
	config, _ := entries.Config() // They were made from one.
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
