package provider

import (
	"context"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/claim"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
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
	name, err := claim.CheckEntries(doc)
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
		hideInMessages(ctx, privatefile.RealPath(paths[0]))
	}
}

// fileMerge is a KubeconfigFile's inputs, resolved on this machine.
type fileMerge struct {
	claim   claim.Claim
	context string
	path    string
	// warnings are about the files in KUBECONFIG that could not be used.
	warnings []error
}

func planFileMerge(ctx context.Context, wanted claim.Claim, inputs fileInputs) (fileMerge, error) {
	entries, err := parseFileEntries(ctx, inputs)
	if err != nil {
		return fileMerge{}, err
	}
	hideSecretPath(ctx, inputs)
	list, warnings, err := kubeconfig.OpenList(inputs.V.Path)
	if err != nil {
		return fileMerge{}, err
	}
	wanted.Entries, wanted.List, wanted.Overwrite = entries.doc, list, inputs.V.Overwrite
	cluster := entries.doc.Body(kubeconfig.Contexts, entries.context).Get("cluster").Text()
	path := list.Choose(wanted.Holds, kubeconfig.Has(kubeconfig.Contexts, entries.context), kubeconfig.Has(kubeconfig.Clusters, cluster))
	return fileMerge{claim: wanted, context: entries.context, path: path, warnings: warnings}, nil
}
