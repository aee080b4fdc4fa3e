package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubefile"
)

func newUpdateKubeconfigCommand() *cobra.Command {
	u := &updateCommand{}
	cmd := &cobra.Command{
		Use:   "update-kubeconfig",
		Short: "Add an EKS cluster to your kubeconfig, or bring its entries up to date",
		Long: `Add an EKS cluster to your kubeconfig, or bring its entries up to date.

It takes the flags of "aws eks update-kubeconfig" and names its entries the same
way, so it takes that command's entries over in place. Comments, other entries
and what you added by hand stay as they are.`,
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
	list, err := kubefile.OpenList(u.path)
	if err != nil {
		return err
	}
	for _, err := range list.Unreadable {
		cmd.PrintErrln("warning: passing over a file in KUBECONFIG:", err)
	}
	found, incomplete, err := u.findClusters(cmd)
	if err != nil {
		return err
	}

	byFile := map[string][]eksapi.Info{}
	for _, info := range found {
		path := list.Choose(kubefile.Has(kubeconfig.Clusters, info.ARN))
		byFile[path] = append(byFile[path], info)
	}
	separator := ""
	for _, path := range list.Paths {
		if len(byFile[path]) == 0 {
			continue
		}
		if u.dryRun {
			_, _ = fmt.Fprint(cmd.OutOrStdout(), separator)
			separator = "\n---\n"
		}
		if err := u.update(cmd, list, path, byFile[path]); err != nil {
			return err
		}
	}
	if program := u.login.Authenticator.Program(); len(found) > 0 {
		if _, err := exec.LookPath(program); err != nil {
			cmd.PrintErrf("warning: kubectl will not find %s on PATH; put it there, or choose another --authenticator\n", program)
		}
	}
	if incomplete {
		return errReported
	}
	return nil
}

// entries returns the entries for the clusters, named as the AWS CLI names them.
func (u *updateCommand) entries(clusters []eksapi.Info) kubeconfig.Config {
	config := kubeconfig.Config{APIVersion: "v1", Kind: "Config"}
	for _, info := range clusters {
		ref, _ := awsname.ParseClusterRef(info.ARN)
		block := u.login.Exec(authenticator.Target{ClusterName: ref.Name, Region: ref.Region, OutpostClusterID: info.OutpostClusterID})
		user := cmp.Or(u.userAlias, info.ARN)
		config.Clusters = append(config.Clusters, kubeconfig.NamedCluster{Name: info.ARN, Cluster: kubeconfig.Cluster{
			Server: info.Endpoint, CertificateAuthorityData: info.CertificateAuthorityData, ProxyURL: u.proxyURL,
		}})
		config.Contexts = append(config.Contexts, kubeconfig.NamedContext{
			Name: cmp.Or(u.alias, user), Context: kubeconfig.Context{Cluster: info.ARN, User: user, Namespace: u.namespace},
		})
		config.Users = append(config.Users, kubeconfig.NamedUser{Name: user, User: kubeconfig.User{Exec: &block}})
	}
	if !u.all && !u.keepContext {
		config.CurrentContext = config.Contexts[0].Name
	}
	return config
}

// update merges the clusters into one file, with one write.
func (u *updateCommand) update(cmd *cobra.Command, list kubefile.List, path string, clusters []eksapi.Info) error {
	config := u.entries(clusters)
	text, err := config.JSON()
	if err != nil {
		return err
	}
	entries, err := kubeconfig.ParseDocument([]byte(text))
	if err != nil {
		return err
	}
	var results, notes []string
	merge := func(doc *kubeconfig.Document) error {
		for _, context := range config.Contexts {
			// The AWS CLI's wording, and its test for it, which scripts rely on.
			format := "Added new context %s to %s\n"
			if doc.Entry(kubeconfig.Clusters, context.Context.Cluster) != nil {
				format = "Updated context %s in %s\n"
			}
			results = append(results, fmt.Sprintf(format, context.Name, path))
		}
		notes = kubefile.Merge(doc, entries)
		if config.CurrentContext != "" {
			kubefile.SetCurrentContext(doc, config.CurrentContext)
		}
		return nil
	}

	out := cmd.OutOrStdout()
	if u.dryRun {
		merged, err := kubefile.Preview(path, merge)
		if err != nil {
			return err
		}
		results = []string{string(merged)}
	} else if err := kubefile.Edit(cmd.Context(), path, merge); err != nil {
		return err
	}
	for _, note := range append(notes, list.Shadows(path, entries, config.CurrentContext)...) {
		cmd.PrintErrln("warning:", note)
	}
	if u.verbose && !u.dryRun {
		shown, err := withoutPasswords(config).YAML()
		if err != nil {
			return err
		}
		results = append(results, "Entries:\n\n", shown)
	}
	for _, result := range results {
		if _, err := fmt.Fprint(out, result); err != nil {
			return err
		}
	}
	return nil
}

func withoutPasswords(config kubeconfig.Config) kubeconfig.Config {
	for i, entry := range config.Clusters {
		if proxy, err := url.Parse(entry.Cluster.ProxyURL); err == nil {
			config.Clusters[i].Cluster.ProxyURL = proxy.Redacted()
		}
	}
	return config
}
