package provider

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// resolvedKey is the one input that Check adds. It holds all that Check filled in or decided.
//
// Its name starts with "_" because the engine does not compare such inputs with a saved plan. Every other input must be
// the same in the update as in the preview, and a look-up can learn more between the two.
//
// The state has this key too, if Create or Update found or decided something that Check had not.
const resolvedKey = "_resolved"

// resolvedValues is what resolvedKey holds.
type resolvedValues struct {
	Region string `json:"region"`
	clusterFacts
	// KeptEntry has each input for which the cluster entry keeps an earlier value, with "" for one that was left out then.
	KeptEntry map[string]any `json:"keptEntry"`
	// Postponed is set if the next update will change the entry, and Moved if this one has a new endpoint. The engine
	// tells the Create of a replacement nothing of what it replaces.
	Postponed bool `json:"postponed"`
	Moved     bool `json:"moved"`
}

const keptEntryKey = "keptEntry"

// Version 0.1.0 stored what it filled in under the inputs' own names, with these two beside them.
const (
	firstReleaseARNKey = "lookedUpArn"
	firstReleaseCAKey  = "lookedUpCa"
)

type storedKubeconfig = stored[kubeconfigInputs, kubeconfigState]

// programInputs removes the keys that Check added. New inputs can hold them too, if ignoreChanges copied them.
func programInputs(in values[kubeconfigInputs]) values[kubeconfigInputs] {
	return in.without(resolvedKey, firstReleaseARNKey, firstReleaseCAKey)
}

// withFacts fills in the inputs that were left out. They are secret if the cluster's name or region is.
func withFacts(in values[kubeconfigInputs], facts clusterFacts) values[kubeconfigInputs] {
	if in.V.SystemTrust || in.unknown("systemTrust") {
		facts.CA = ""
	}
	for name, text := range map[string]string{"endpoint": facts.Endpoint, caData: facts.CA, "outpostClusterId": facts.OutpostClusterID} {
		if text != "" && !in.given(name) {
			in = in.withText(name, text, in.secret("clusterName", "region"))
		}
	}
	return in
}

// factsOf returns the facts that inputs hold.
func factsOf(in values[kubeconfigInputs], arn string) clusterFacts {
	return clusterFacts{ARN: arn, Endpoint: in.V.Endpoint, CA: in.V.CertificateAuthorityData, OutpostClusterID: in.V.OutpostClusterID}
}

// resolvedProperty returns the value to store under resolvedKey, or null if there is nothing to store.
func resolvedProperty(given values[kubeconfigInputs], choice entryChoice, arn string, moved bool) property.Value {
	rendered, stored := choice.rendered, map[string]property.Value{}
	for _, name := range append(inputsToLookUp(given), "region", "outpostClusterId") {
		if !given.given(name) && rendered.text(name) != "" {
			stored[name] = rendered.raw.Get(name)
		}
	}
	if arn != "" {
		stored["arn"] = property.New(arn).WithSecret(rendered.secret("clusterName", "region"))
	}
	if kept := keptInputs(withFacts(given, factsOf(rendered, arn)), rendered); len(kept) > 0 {
		stored[keptEntryKey] = property.New(kept)
	}
	for name, set := range map[string]bool{"postponed": len(choice.postponed) > 0, "moved": moved} {
		if set {
			stored[name] = property.New(true)
		}
	}
	if len(stored) == 0 {
		return property.New(property.Null)
	}
	return property.New(stored)
}

// keptInputs returns the value of keptEntryKey that leads from the inputs that were asked for to those that are rendered.
func keptInputs(asked, rendered values[kubeconfigInputs]) map[string]property.Value {
	kept := map[string]property.Value{}
	for _, name := range fieldNames[render.Connection]() {
		switch {
		case rendered.unknown(name), !asked.unknown(name) && sameValue(asked, rendered, name):
		case rendered.given(name):
			kept[name] = rendered.raw.Get(name)
		default:
			kept[name] = property.New("")
		}
	}
	return kept
}

// withKeptEntry puts the inputs that a value of resolvedKey kept, if there are any, in place of the program's.
func withKeptEntry(in values[kubeconfigInputs], resolved property.Value) values[kubeconfigInputs] {
	if !resolved.IsMap() || !resolved.AsMap().Get(keptEntryKey).IsMap() {
		return in
	}
	for name, value := range resolved.AsMap().Get(keptEntryKey).AsMap().All {
		if jsonValue(value) == "" {
			value = property.New(property.Null)
		}
		in = in.with(name, value)
	}
	return in
}

// lastUpdate is what a Kubeconfig's last update left. It is zero if there was none.
type lastUpdate struct {
	// inputs are the program's, with what it left out filled in as it was then. The outputs were made from rendered.
	inputs, rendered values[kubeconfigInputs]
	clusterFacts
}

// lastUpdateOf gathers the last update from wherever this or an earlier version stored it.
func lastUpdateOf(old storedKubeconfig) lastUpdate {
	in, checked, applied, outputs := programInputs(old.inputs), old.inputs.V.Resolved, old.state.V.Resolved, old.state.V.kubeconfigOutputs
	// Prefer Check's region to the output, which additionalSecretOutputs may have made secret. That would show as a change.
	if checked.Region != "" {
		in = in.with("region", old.inputs.raw.Get(resolvedKey).AsMap().Get("region"))
	}
	for _, name := range []string{"clusterName", "region"} {
		if !in.given(name) {
			in = in.with(name, old.state.raw.Get(name))
		}
	}
	in = withFacts(in, clusterFacts{
		Endpoint:         cmp.Or(outputs.Endpoint, checked.Endpoint),
		CA:               cmp.Or(outputs.CertificateAuthorityData, checked.CA),
		OutpostClusterID: cmp.Or(checked.OutpostClusterID, applied.OutpostClusterID, old.state.text("outpostClusterId")),
	})
	rendered := withKeptEntry(withKeptEntry(in, old.inputs.raw.Get(resolvedKey)), old.state.raw.Get(resolvedKey))
	ref, _ := awsname.ParseClusterRef(in.V.ClusterName)
	arn := cmp.Or(checked.ARN, applied.ARN, old.inputs.text(firstReleaseARNKey), old.state.text(firstReleaseARNKey), ref.ARN)
	return lastUpdate{inputs: in, rendered: rendered, clusterFacts: factsOf(rendered, arn)}
}
