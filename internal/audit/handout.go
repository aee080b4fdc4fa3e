package audit

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// handout is the signs that a stack hands a kubeconfig to other stacks, whose objects the input does not show.
type handout struct {
	// inOutputs is set if the stack's outputs hold a kubeconfig, and secretOutputs if one of them may.
	inOutputs, secretOutputs bool
	// inResource is set if a resource that is no provider takes a Kubeconfig's output, as a parameter store's entry would.
	inResource                 bool
	hasKubeconfig, hasProvider bool
}

// noteHandout takes a resource as the state has it.
func (h *handout) noteHandout(r *resource) {
	holds := func(value jsontext.Value, text string) bool { return bytes.Contains(value, []byte(text)) }
	switch r.URN.kind() {
	case stackType:
		h.inOutputs = holds(r.Outputs, "current-context")
		h.secretOutputs = holds(r.Outputs, hiddenValue) || holds(r.Outputs, `"ciphertext"`)
	case kubeconfigType:
		h.hasKubeconfig = true
	case providerType:
		h.hasProvider = true
	case "eksauth:index:KubeconfigFile": // That is for people.
	default:
		h.inResource = h.inResource || holds(r.PropertyDependencies, kubeconfigType+"::")
	}
}

func (h *handout) mayLeaveTheStack() bool {
	return h.inOutputs || h.hasKubeconfig && (h.secretOutputs || h.inResource || !h.hasProvider)
}

// mayChangeWithNoStep reports whether the outputs hold a kubeconfig that no Kubeconfig makes. A preview shows only a stack's
// old outputs, so it has no step for a change to that one.
func (h *handout) mayChangeWithNoStep() bool { return h.inOutputs && !h.hasKubeconfig }
