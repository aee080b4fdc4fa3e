package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
)

// fileEntries is what a KubeconfigFile's inputs ask to have in the file.
type fileEntries struct {
	doc     *kubeconfig.Document
	context string
}

func parseFileEntries(ctx context.Context, inputs fileInputs) (fileEntries, error) {
	doc, err := kubeconfig.ParseDocument([]byte(inputs.V.Kubeconfig))
	if err != nil {
		return fileEntries{}, err
	}
	if inputs.secret("kubeconfig") {
		for _, section := range kubeconfig.Sections() {
			for _, entry := range doc.Entries(section) {
				hideInMessages(ctx, entry.Get("name").Text())
			}
		}
	}
	name, err := kubefile.CheckEntries(doc)
	if err != nil {
		return fileEntries{}, err
	}
	if inputs.V.Namespace != "" {
		doc.Body(kubeconfig.Contexts, name).Set("namespace", yamledit.NewString(inputs.V.Namespace))
	}
	return fileEntries{doc: doc, context: name}, nil
}

// hideSecretPath keeps a secret path out of messages in the forms that it has on this machine.
func hideSecretPath(ctx context.Context, inputs fileInputs) {
	if paths, err := kubefile.Paths(inputs.V.Path); err == nil && inputs.secret("path") {
		hideInMessages(ctx, paths[0])
		hideInMessages(ctx, kubefile.RealPath(paths[0]))
	}
}

// fileMerge is a KubeconfigFile's inputs, resolved on this machine.
type fileMerge struct {
	claim   kubefile.Claim
	context string
	path    string
}

func planFileMerge(ctx context.Context, claim kubefile.Claim, inputs fileInputs) (fileMerge, error) {
	entries, err := parseFileEntries(ctx, inputs)
	if err != nil {
		return fileMerge{}, err
	}
	hideSecretPath(ctx, inputs)
	list, err := kubefile.OpenList(inputs.V.Path)
	if err != nil {
		return fileMerge{}, err
	}
	claim.Entries, claim.List, claim.Overwrite = entries.doc, list, inputs.V.Overwrite
	cluster := entries.doc.Body(kubeconfig.Contexts, entries.context).Get("cluster").Text()
	path := list.Choose(claim.Holds, kubefile.Has(kubeconfig.Contexts, entries.context), kubefile.Has(kubeconfig.Clusters, cluster))
	return fileMerge{claim: claim, context: entries.context, path: path}, nil
}

// fileClaims is the entries that the KubeconfigFiles of this run ask for.
//
// In the file, a second resource of a stack looks just like the first one renamed, and may take
// its entries over. Only here, where both are seen to exist, can the two cases be told apart.
type fileClaims struct {
	mu     sync.Mutex
	claims map[claimedEntry][]entryClaim
}

type claimedEntry struct {
	section kubeconfig.Section
	name    string
}

type entryClaim struct {
	urn   string
	paths []string
	body  *yamledit.Node
}

// add fails if another resource asked for the same context, or for a cluster or user of the same
// name with other contents, in a file that kubectl reads along with this one's.
func (f *fileClaims) add(resource, path string, doc *kubeconfig.Document) error {
	paths, err := kubefile.Paths(path)
	if err != nil {
		return nil // Create reports a path that cannot be resolved.
	}
	isOurFile := func(other string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return kubefile.SameFile(path, other) })
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.claims == nil {
		f.claims = map[claimedEntry][]entryClaim{}
	}
	var reasons []string
	var sections []kubeconfig.Section
	for _, section := range kubeconfig.Sections() {
		for _, entry := range doc.Entries(section) {
			key, body := claimedEntry{section, entry.Get("name").Text()}, entry.Get(string(section)).Clone()
			others := slices.DeleteFunc(f.claims[key], func(other entryClaim) bool { return other.urn == resource })
			rival := slices.IndexFunc(others, func(other entryClaim) bool {
				return (section == kubeconfig.Contexts || !yamledit.Equal(other.body, body)) && slices.ContainsFunc(other.paths, isOurFile)
			})
			if rival >= 0 {
				reasons = append(reasons, fmt.Sprintf("the KubeconfigFile %q also writes a %s %q to that file", urn.URN(others[rival].urn).Name(), section, key.name))
				sections = append(sections, section)
			}
			f.claims[key] = append(others, entryClaim{resource, paths, body})
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return problem.New(strings.Join(reasons, "; "), kubefile.RenameAdvice(sections)+", or give one of the two files another path")
}
