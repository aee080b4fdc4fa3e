package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/claim"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

type kubeconfigFileInputs struct {
	Kubeconfig        string `json:"kubeconfig"`
	Path              string `json:"path"`
	Namespace         string `json:"namespace"`
	SetCurrentContext bool   `json:"setCurrentContext"`
	Overwrite         bool   `json:"overwrite"`
}

// kubeconfigFileState holds nothing about any one machine: not the resolved path, nor what was written.
type kubeconfigFileState struct {
	ContextName string `json:"contextName"`
}

// driftKey is set in the state by a refresh that finds the file out of date, until the next update.
const driftKey = "__drift"

// kubeconfigFileResource is eksauth:index:KubeconfigFile. Its ID is random, and is what the marker
// in the file holds: a URN would not tell a resource from its own replacement.
type kubeconfigFileResource struct {
	claims *fileClaims
}

type (
	fileInputs = values[kubeconfigFileInputs]
	fileState  = values[kubeconfigFileState]
	storedFile = stored[kubeconfigFileInputs, kubeconfigFileState]
)

func (r kubeconfigFileResource) Check(ctx context.Context, req checkRequest[kubeconfigFileInputs, kubeconfigFileState]) (fileInputs, problem.Fields) {
	inputs := req.news
	var faults problem.Fields
	if err := kubefile.CheckPath(inputs.V.Path); err != nil {
		faults.AddError("path", err)
		inputs = inputs.withSecret("path") // it may be a kubeconfig, given in the wrong place
	}
	if inputs.V.Namespace != "" {
		faults.AddError("namespace", merge.CheckNamespace(inputs.V.Namespace))
	}
	if !inputs.given("kubeconfig") {
		faults.Add("kubeconfig", "is required", "give the kubeconfig output of a Kubeconfig resource")
	} else if !inputs.unknown("kubeconfig") {
		entries, err := parseFileEntries(ctx, inputs)
		if err != nil {
			faults.Add("kubeconfig", "cannot be merged: "+err.Error(), problem.Hint(err))
		} else if !inputs.unknown("path") {
			// The fault is in no one input, and the engine would print the whole of any that it named.
			faults.AddError("", r.claims.add(req.urn, inputs.V.Path, entries.doc))
		}
		// The engine prints an input that fails, and one that cannot be read may hold anything.
		if err != nil || entries.doc.HoldsCredential() {
			inputs = inputs.withSecret("kubeconfig")
		}
	}
	return inputs, inputs.faults(faults)
}

func (kubeconfigFileResource) Diff(_ context.Context, old storedFile, news fileInputs) (changes, error) {
	found := inputChanges(old.inputs, news)
	if old.state.given(driftKey) {
		found["kubeconfig"] = change{kind: updated}
	}
	return found, nil
}

func (kubeconfigFileResource) Create(ctx context.Context, req applyRequest[kubeconfigFileInputs]) (string, fileState, error) {
	id := rand.Text()
	state, _, err := writeFileEntries(ctx, claim.Claim{Owner: fileOwner(ctx, id)}, req)
	if req.preview {
		id = ""
	}
	return id, state, err
}

func (kubeconfigFileResource) Update(ctx context.Context, old storedFile, req applyRequest[kubeconfigFileInputs]) (fileState, error) {
	owner := fileOwner(ctx, old.id)
	state, path, err := writeFileEntries(ctx, claim.Claim{Owner: owner, HasWritten: true}, req)
	if err != nil || req.preview {
		return state, err
	}
	// The new place is written first, so that a failure leaves two copies rather than none.
	return state, releaseFiles(ctx, owner, old.inputs, path)
}

func (kubeconfigFileResource) Read(ctx context.Context, old storedFile) (storedFile, error) {
	old.state = old.state.without(driftKey)
	plan, err := planFileMerge(ctx, claim.Claim{Owner: fileOwner(ctx, old.id), HasWritten: true}, old.inputs)
	if err == nil {
		_, _, err = plan.claim.List.Preview(plan.path, func(doc *kubeconfig.Document) error {
			// Which context is current is the user's to change, so it is not compared.
			if _, err := plan.claim.Apply(doc, plan.context); err != nil || !doc.Changed() {
				return err
			}
			return problem.New("its entries were removed or edited, or never written on this machine", "the next update writes them")
		})
	}
	if err != nil {
		warn(ctx, "%s", problem.Text(err))
		old.state = old.state.with(driftKey, property.New(true))
	}
	return old, nil
}

func (kubeconfigFileResource) Delete(ctx context.Context, old storedFile) error {
	_, _ = parseFileEntries(ctx, old.inputs) // so that names from a secret kubeconfig stay out of messages
	return releaseFiles(ctx, fileOwner(ctx, old.id), old.inputs, "")
}

func fileOwner(ctx context.Context, id string) claim.Owner {
	return claim.Owner{ID: id, Stack: stackName(ctx)}
}

// writeFileEntries merges the entries into their file and returns its path. In a preview it only
// warns of what would stop that, since the same update may yet clear the way.
func writeFileEntries(ctx context.Context, wanted claim.Claim, req applyRequest[kubeconfigFileInputs]) (state fileState, path string, err error) {
	inputs := req.inputs
	var plan fileMerge
	if !inputs.unknown("kubeconfig") {
		plan, err = planFileMerge(ctx, wanted, inputs)
	}
	state = derive(kubeconfigFileState{ContextName: plan.context}, inputs, map[string][]string{"contextName": {"kubeconfig"}})
	if err != nil || req.preview && inputs.unknown(fieldNames[kubeconfigFileInputs]()...) {
		return state, "", err
	}
	if plan.claim.Entries == nil {
		return state, "", invalid(inputs.faults(nil))
	}

	current := ""
	if inputs.V.SetCurrentContext {
		current = plan.context
	}
	var notes []string
	edit := func(doc *kubeconfig.Document) (err error) {
		if notes, err = plan.claim.Apply(doc, plan.context); err == nil && current != "" {
			kubeconfig.SetCurrentContext(doc, current)
		}
		return err
	}
	if req.preview {
		if _, _, err := plan.claim.List.Preview(plan.path, edit); err != nil {
			warn(ctx, "the update may fail: %s", problem.Text(err))
		}
		return state, plan.path, nil
	}
	onFiles, err := plan.claim.List.Edit(ctx, plan.path, edit)
	if err != nil {
		return state, "", err
	}
	for _, err := range plan.warnings {
		warn(ctx, "%s", problem.Text(err))
	}
	for _, note := range slices.Concat(notes, plan.claim.List.Shadows(plan.path, plan.claim.Entries.Keys(), current), onFiles) {
		warn(ctx, "%s", note)
	}
	return state, plan.path, nil
}

// releaseFiles removes the owner's entries from every file that the inputs' path stands for, but for except.
func releaseFiles(ctx context.Context, owner claim.Owner, inputs fileInputs, except string) error {
	hideSecretPath(ctx, inputs)
	list, _, err := kubeconfig.OpenList(inputs.V.Path)
	if err != nil {
		warn(ctx, "found no kubeconfig file on this machine to remove entries from: %v", err)
	}
	var failures []error
	for _, file := range list {
		if except != "" && kubefile.SameFile(file.Path, except) {
			continue
		}
		notes, err := owner.ReleaseFrom(ctx, list, file)
		for _, note := range notes {
			warn(ctx, "%s", note)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
