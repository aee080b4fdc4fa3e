// Package update does the work of update-kubeconfig: it looks clusters up, and merges their entries into the user's
// kubeconfig under the names that the AWS CLI gives them.
package update

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
)

// Result is what Run did.
type Result struct {
	Files []File
	// Incomplete is set if one of a region's clusters was skipped for a failure, and not for its own state.
	Incomplete bool
}

// File is what was merged into one file.
type File struct {
	Path string
	// Entries holds them under the names that they got.
	Entries kubeconfig.Config
	// IsNew has the name of each context whose cluster the file did not have before.
	IsNew map[string]bool
	// Merged is the whole file, in a dry run.
	Merged []byte
}

// updating is the state of one Run.
type updating struct {
	Request
	list kubeconfig.List
	// origins remembers where each signer's credentials come from, and usage which contexts use an entry.
	origins map[identity.Signer]awscreds.Origin
	usage   kubeconfig.Usage
}

// Run carries out a request that has no faults. With an error, the result still has the files that were written before it.
func Run(ctx context.Context, list kubeconfig.List, request Request) (result Result, err error) {
	u := updating{Request: request, list: list, origins: map[identity.Signer]awscreds.Origin{}, usage: list.Usage()}
	found, incomplete, err := u.findClusters(ctx)
	if result.Incomplete = incomplete; err != nil || len(found) == 0 {
		return result, err
	}
	byFile := map[string][]eksapi.Info{}
	for _, info := range found {
		path := list.Choose(kubeconfig.Has(kubeconfig.Clusters, info.ARN))
		byFile[path] = append(byFile[path], info)
	}
	for _, path := range list.Paths() {
		if len(byFile[path]) == 0 {
			continue
		}
		file, err := u.write(ctx, path, byFile[path])
		if err != nil {
			return result, err
		}
		result.Files = append(result.Files, file)
	}
	u.warnOfOtherAccount(found[0])
	return result, nil
}

// write merges the clusters into one file, with one write.
func (u *updating) write(ctx context.Context, path string, clusters []eksapi.Info) (file File, err error) {
	file = File{Path: path, IsNew: map[string]bool{}}
	current := ""
	if u.Name != "" && !u.KeepContext {
		current, _ = u.names(clusters[0].ARN)
	}
	var written *kubeconfig.Document
	var onSigners, onEntries, onFiles []string
	edit := func(doc *kubeconfig.Document) error {
		u.usage = u.list.Usage() // The file may have changed during the look-up.
		var config kubeconfig.Config
		for _, info := range clusters {
			context, _ := u.names(info.ARN)
			file.IsNew[context] = doc.Entry(kubeconfig.Clusters, info.ARN) == nil
			onSigners = append(onSigners, u.addEntries(&config, info)...)
		}
		entries, err := kubeconfig.DocumentOf(config)
		if err != nil {
			return err
		}
		if written, onEntries = merge.NewWriter(u.list, doc).Contexts(entries, u.UserAlias != ""); current != "" {
			kubeconfig.SetCurrentContext(doc, current)
		}
		return nil
	}
	if u.DryRun {
		file.Merged, onFiles, err = u.list.Preview(path, edit)
	} else {
		onFiles, err = u.list.Edit(ctx, path, edit)
	}
	if err != nil {
		return file, err
	}
	for _, note := range slices.Concat(onEntries, slices.Compact(onSigners), u.list.Shadows(path, written.Keys(), current), onFiles) {
		u.Warn(note)
	}
	file.Entries, _ = written.Config() // They were made from a Config.
	file.Entries.CurrentContext = current
	return file, nil
}

// addEntries adds a cluster's three entries to config, and returns warnings about its exec block.
func (u *updating) addEntries(config *kubeconfig.Config, info eksapi.Info) (notes []string) {
	ref, _ := awsname.ParseClusterRef(info.ARN)
	login := u.loginFor(info.ARN)
	block := login.Exec(authenticator.Target{ClusterName: ref.Name, Region: ref.Region, OutpostClusterID: info.OutpostClusterID})
	context, user := u.names(info.ARN)
	config.Clusters = append(config.Clusters, kubeconfig.NamedCluster{Name: info.ARN, Cluster: kubeconfig.Cluster{
		Server: info.Endpoint, CertificateAuthorityData: info.CertificateAuthorityData, ProxyURL: u.ProxyURL,
	}})
	config.Contexts = append(config.Contexts, kubeconfig.NamedContext{
		Name: context, Context: kubeconfig.Context{Cluster: info.ARN, User: user, Namespace: u.Namespace},
	})
	config.Users = append(config.Users, kubeconfig.NamedUser{Name: user, User: kubeconfig.User{Exec: &block}})
	return u.signerWarnings(info.ARN, login)
}

// warnOfOtherAccount is for a cluster of the same name that the look-up found in the wrong account.
func (u *updating) warnOfOtherAccount(found eksapi.Info) {
	cluster, _ := awsname.ParseClusterRef(found.ARN)
	if role, err := awsname.ParseRole(u.Login.RoleARN); err == nil && role.Account != cluster.Account {
		u.Warn(fmt.Sprintf("--role-arn is in account %s, but the cluster that was found is in %s; "+
			"if you meant a cluster in the role's account, give the role as --assume-role-arn too", role.Account, cluster.Account))
	}
}
