package provider

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
)

// resolvedKey is the one input that Check adds. It holds all that the program left out and Check filled in.
//
// Its name starts with "_" because the engine does not compare such inputs with a saved plan. Every other input must be
// the same in the update as in the preview, and a look-up can learn more between the two.
//
// The state has this key too, if Create or Update found the cluster after Check had not.
const resolvedKey = "_resolved"

// resolvedValues is what resolvedKey holds.
type resolvedValues struct {
	Region string `json:"region"`
	clusterFacts
}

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
	for name, text := range map[string]string{"endpoint": facts.Endpoint, caData: facts.CA, "outpostClusterId": facts.OutpostClusterID} {
		if text != "" && !in.given(name) {
			in = in.withText(name, text, in.secret("clusterName", "region"))
		}
	}
	return in
}

// resolvedProperty returns the value to store under resolvedKey: each input that is in completed but not in given, and
// the cluster's ARN if it was found. It returns null if there is nothing to store.
func resolvedProperty(given, completed values[kubeconfigInputs], arn string) property.Value {
	filled := map[string]property.Value{}
	for _, name := range fieldNames[resolvedValues]() {
		if completed.given(name) && !given.given(name) {
			filled[name] = completed.raw.Get(name)
		}
	}
	if arn != "" {
		filled["arn"] = property.New(arn).WithSecret(completed.secret("clusterName", "region"))
	}
	if len(filled) == 0 {
		return property.New(property.Null)
	}
	return property.New(filled)
}

// lastClusterOf gathers the last update's cluster from wherever this or an earlier version stored it.
func lastClusterOf(old storedKubeconfig) lastCluster {
	given, checked, applied, outputs := old.inputs.V, old.inputs.V.Resolved, old.state.V.Resolved, old.state.V.kubeconfigOutputs
	ref, _ := awsname.ParseClusterRef(cmp.Or(given.ClusterName, outputs.ClusterName))
	return lastCluster{
		name:   ref.Name,
		region: cmp.Or(given.Region, outputs.Region, checked.Region),
		clusterFacts: clusterFacts{
			ARN:              cmp.Or(checked.ARN, applied.ARN, old.inputs.text(firstReleaseARNKey), old.state.text(firstReleaseARNKey), ref.ARN),
			Endpoint:         cmp.Or(given.Endpoint, outputs.Endpoint, checked.Endpoint),
			CA:               cmp.Or(given.CertificateAuthorityData, outputs.CertificateAuthorityData, checked.CA),
			OutpostClusterID: cmp.Or(given.OutpostClusterID, checked.OutpostClusterID, applied.OutpostClusterID, old.state.text("outpostClusterId")),
		},
	}
}

// lastInputs returns the last update's inputs, with what was left out filled in as it was then.
func lastInputs(old storedKubeconfig) values[kubeconfigInputs] {
	last := programInputs(old.inputs)
	// Prefer Check's region to the output, which additionalSecretOutputs may have made secret. That would show as a change.
	if checked := old.inputs.raw.Get(resolvedKey); checked.IsMap() && old.inputs.V.Resolved.Region != "" {
		last = last.with("region", checked.AsMap().Get("region"))
	}
	for _, name := range []string{"clusterName", "region"} {
		if !last.given(name) {
			last = last.with(name, old.state.raw.Get(name))
		}
	}
	return withFacts(last, lastClusterOf(old).clusterFacts)
}
