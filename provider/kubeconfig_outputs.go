package provider

import (
	"encoding/json"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

type kubeconfigOutputs struct {
	Kubeconfig               string     `json:"kubeconfig"`
	KubeconfigJSON           string     `json:"kubeconfigJson"`
	ClusterIdentifier        string     `json:"clusterIdentifier"`
	Exec                     execOutput `json:"exec"`
	ClusterName              string     `json:"clusterName"`
	Endpoint                 string     `json:"endpoint"`
	CertificateAuthorityData string     `json:"certificateAuthorityData"`
	Region                   string     `json:"region"`
	ContextName              string     `json:"contextName"`
}

type execOutput struct {
	APIVersion string            `json:"apiVersion"`
	Command    string            `json:"command"`
	Args       []string          `json:"args"`
	Env        map[string]string `json:"env"`
}

type kubeconfigState struct {
	kubeconfigOutputs
	Resolved resolvedValues `json:"_resolved"`
}

// config reads back the kubeconfig that render made.
func (o kubeconfigOutputs) config() (config kubeconfig.Config, ok bool) {
	err := json.Unmarshal([]byte(o.KubeconfigJSON), &config)
	return config, err == nil && len(config.Clusters) == 1 && len(config.Users) == 1
}

// execInputs names the inputs that the exec block is made from.
func execInputs() []string {
	return slices.Concat(fieldNames[authenticator.Target](), fieldNames[authenticator.Login]())
}

// renderOutputs makes the outputs from inputs that have no faults. Each output is unknown, or secret,
// exactly when something that it is made from is.
func renderOutputs(in values[kubeconfigInputs]) (values[kubeconfigOutputs], error) {
	in = withPendingUnknown(in)
	config := in.V.Config()
	exec := config.Users[0].User.Exec
	endpoint, _ := render.ParseEndpoint(in.V.Endpoint)
	outputs := kubeconfigOutputs{
		ClusterIdentifier:        endpoint.Identifier(),
		Exec:                     execOutput{APIVersion: exec.APIVersion, Command: exec.Command, Args: exec.Args, Env: exec.Variables()},
		ClusterName:              in.V.Name(),
		Endpoint:                 endpoint.URL,
		CertificateAuthorityData: config.Clusters[0].Cluster.CertificateAuthorityData,
		Region:                   in.V.Region,
		ContextName:              config.CurrentContext,
	}
	var err error
	if outputs.Kubeconfig, err = config.YAML(); err != nil {
		return values[kubeconfigOutputs]{}, err
	}
	if outputs.KubeconfigJSON, err = config.JSON(); err != nil {
		return values[kubeconfigOutputs]{}, err
	}
	contextSources := []string{"clusterName", "region"}
	if in.given("contextName") {
		contextSources = []string{"contextName"}
		if in.unknown("contextName") { // It may yet turn out to be absent.
			contextSources = append(contextSources, "clusterName", "region")
		}
	}
	return derive(outputs, in, map[string][]string{
		"kubeconfig":        fieldNames[render.Settings](),
		"kubeconfigJson":    fieldNames[render.Settings](),
		"exec":              execInputs(),
		"clusterIdentifier": {"endpoint"},
		"endpoint":          {"endpoint"},
		"clusterName":       {"clusterName"},
		caData:              {caData},
		"region":            {"region"},
		"contextName":       contextSources,
	}), nil
}

// withPendingUnknown makes unknown what is left out now but will be filled in during the update.
func withPendingUnknown(in values[kubeconfigInputs]) values[kubeconfigInputs] {
	pending := append(inputsToLookUp(in), "region")
	if needsLookup(in) {
		pending = append(pending, "outpostClusterId")
	}
	for _, name := range pending {
		if !in.given(name) {
			in = in.withUnknown(name)
		}
	}
	return in
}
