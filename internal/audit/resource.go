package audit

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	providerType   = "pulumi:providers:kubernetes"
	kubeconfigType = "eksauth:index:Kubeconfig"
	stackType      = "pulumi:pulumi:Stack"
	// kubernetesPackage starts the type of each resource and component of the Kubernetes provider.
	kubernetesPackage = "kubernetes:"
)

// urn is urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME. The name may hold "::" too.
type urn string

func (u urn) parts() (stack, project, kind, name string) {
	stack, rest, _ := strings.Cut(string(u), "::")
	project, rest, _ = strings.Cut(rest, "::")
	kind, name, ok := strings.Cut(rest, "::")
	if !ok {
		return "", "", "", string(u)
	}
	return strings.TrimPrefix(stack, "urn:pulumi:"), project, kind[strings.LastIndex(kind, "$")+1:], name
}

// kind returns the resource's Pulumi type.
func (u urn) kind() string {
	_, _, kind, _ := u.parts()
	return kind
}

func (u urn) name() string {
	_, _, _, name := u.parts()
	return name
}

// isTypedCRD reports whether the type is PACKAGE:GROUP/VERSION:KIND for a custom resource, whatever the package is called.
// No cloud provider's module has a dot before its version.
func (u urn) isTypedCRD() bool {
	_, rest, _ := strings.Cut(u.kind(), ":")
	group, version, _ := strings.Cut(rest, "/v")
	return strings.Contains(group, ".") && version != "" && '0' <= version[0] && version[0] <= '9'
}

func (u urn) isOfKubernetes() bool { return strings.HasPrefix(u.kind(), kubernetesPackage) }

func (u urn) isProvider() bool { return u.kind() == providerType }

// isDefault reports whether the engine made this provider, from the stack's configuration.
func (u urn) isDefault() bool {
	return u.name() == "default" || strings.HasPrefix(u.name(), "default_")
}

// isNeverShown reports whether the engine takes this provider for a default one, and so leaves it out of every preview.
func (u urn) isNeverShown() bool { return strings.HasPrefix(u.name(), "default") }

// withoutID stands for an instance of this provider that the input does not show.
func (u urn) withoutID() reference { return reference(u + "::") }

// reference is URN::ID, which names one instance of a provider. A replacement has the same URN and another ID.
type reference string

func (r reference) urn() urn {
	return urn(r[:max(0, strings.LastIndex(string(r), "::"))])
}

// sameInstance also holds for a provider that is renamed with an alias, since it keeps its ID, which is a UUID.
func (r reference) sameInstance(other reference) bool {
	id := r[len(r.urn()):]
	return r == other || len(id) == len("::"+unknownValue) && id != "::"+unknownValue && id == other[len(other.urn()):]
}

// resource is what an audit needs of a resource's state.
type resource struct {
	URN      urn       `json:"urn"`
	ID       string    `json:"id"`
	Parent   urn       `json:"parent"`
	Provider reference `json:"provider"`
	Custom   *bool     `json:"custom"`
	// External is set for a resource that the program only reads.
	External bool `json:"external"`
	Protect  bool `json:"protect"`
	// Delete marks the old copy of a replaced resource, which the engine deletes after making the new one.
	Delete bool `json:"delete"`
	// PendingReplacement marks a resource that the engine deletes before making the new one.
	PendingReplacement bool `json:"pendingReplacement"`
	// RetainOnDelete makes the engine forget the resource in place of deleting it.
	RetainOnDelete bool `json:"retainOnDelete"`

	// These stay as JSON. They can hold anything, so only what a rule needs of this type of resource is decoded.
	Inputs               jsontext.Value `json:"inputs"`
	Outputs              jsontext.Value `json:"outputs"`
	PropertyDependencies jsontext.Value `json:"propertyDependencies"`
	ReplaceOnChanges     jsontext.Value `json:"replaceOnChanges"`
	ReplacementTrigger   jsontext.Value `json:"replacementTrigger"`
}

func (r *resource) reference() reference { return reference(string(r.URN) + "::" + r.ID) }

func (r *resource) isComponent() bool { return r != nil && r.Custom != nil && !*r.Custom }

// isKubernetes reports whether the resource stands for a Kubernetes object.
func (r *resource) isKubernetes() bool {
	return r != nil && !r.isComponent() && (r.Provider.urn().isProvider() || r.Provider != "" && r.URN.isTypedCRD())
}

// dependenciesOf returns the resources that an input comes from.
func dependenciesOf(list jsontext.Value) (sources []urn) {
	for _, source := range stringsOf(list) {
		sources = append(sources, urn(source))
	}
	return sources
}
