package provider

type kubeconfigFileInputs struct{}

type kubeconfigFileState struct{}

type kubeconfigFileResource struct {
	resource[kubeconfigFileInputs, kubeconfigFileState]
}
