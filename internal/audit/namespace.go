package audit

import (
	"cmp"

	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// An object that names no namespace goes to its provider's. The provider writes that into the object's inputs, so a
// preview looks the same whether the program or the provider chose it. These rules tell the two apart.

// namespaceOf returns the namespace that a declared workload gets if its kind has one, or unknownValue.
func (p *preview) namespaceOf(declared *workload) string {
	return cmp.Or(declared.namespace, p.newSideOf(declared.provider).defaultNamespace())
}

// judgeNamespaceMove finds nothing unless the object changes namespace, and its provider may be the cause.
func (p *preview) judgeNamespaceMove(old, successor *workload) (verdict, bool) {
	from, to := old.namespace, p.namespaceOf(successor)
	before, after := p.stored[old.provider], p.newSideOf(successor.provider)
	was, is := before.defaultNamespace(), after.defaultNamespace()
	// Without the provider's Check, or with a value that is still unknown, the namespace is the program's own.
	namesItsOwn := successor.namespace != "" && p.isUnchecked(successor) || successor.namespace == unknownValue
	v := verdict{successor: successor}
	switch {
	case from == "" || from == to || namesItsOwn, was != unknownValue && was != from, is != unknownValue && is != to,
		to == unknownValue && !mayLeave(from, after), p.keepsItsNamespace(handover{old.provider, successor.provider}):
		return verdict{}, false
	case is != unknownValue && (was != unknownValue || after == p.byDefault && to != "default"):
		v.Finding = namespaceChange(before, after)
	default:
		v.Finding = namespaceDoubt()
	}
	return v, true
}

// mayLeave reports whether there is reason to fear for objects in a provider's namespace, when its new one is unknown.
// Most kubeconfigs set no namespace, so an unknown one is no reason for the objects in "default".
func mayLeave(namespace string, after *provider) bool {
	return namespace != "default" || after != nil && after.namespace.given()
}

// keepsItsNamespace reports whether a provider's namespace is proved to stay, even if the input does not show it.
func (p *preview) keepsItsNamespace(h handover) bool {
	if !h.from.sameInstance(h.to) || h.from.urn().isNeverShown() {
		return false
	}
	s, listed := p.providerSteps[h.from]
	return !listed || s.op == "same" && (p.stored[h.from].namespace.given() || !p.stored[h.from].readsFile())
}

const nameTheNamespace = "set metadata.namespace on these objects, or namespace on their Chart or release, to the namespace that they are in"

func namespaceChange(before, after *provider) Finding {
	const what = " changes, so the update deletes these objects and makes empty ones in another namespace"
	if after.namespace.given() || before == nil || before.namespace.given() {
		f := finding(Fail, namespaceChanged, "the provider's namespace"+what, "put the provider's namespace back, or "+nameTheNamespace)
		f.Fields = []string{"namespace"}
		return f
	}
	f := finding(Fail, namespaceChanged, "the namespace of the kubeconfig's context"+what,
		"set the provider's namespace to the one that the old context had: see docs/guides/moving-over.md")
	f.Fields = []string{"kubeconfig.namespace"}
	return f
}

func namespaceDoubt() Finding {
	return finding(Fail, cannotTell,
		"these objects may be made anew in another namespace, and audit cannot tell whether that is because their provider's namespace changes: the preview does not show it",
		"if they should stay, "+nameTheNamespace)
}

// namesakeKey finds a created workload that could stand in for an old one. shared is their parent or their provider, or
// "" for any workload that goes to its provider's namespace.
type namesakeKey struct {
	kind, name string
	shared     urn
}

// judgeRenamedByNamespace explains a deletion by a new workload for the same name in another namespace. A Chart or a
// ConfigGroup puts the namespace in the names of its resources, so for them a move is a create and a delete.
func (p *preview) judgeRenamedByNamespace(old *workload) (verdict, bool) {
	inComponent := old.parent != "" && old.parent.kind() != stackType
	for _, shared := range []urn{old.parent, old.provider.urn(), ""} {
		successor := p.declared.namesakes[namesakeKey{old.kind, old.name, shared}]
		if successor == nil || old.name == "" || p.relation(old, successor) == render.DifferentClusters {
			continue
		}
		if v, found := p.judgeNamespaceMove(old, successor); found && (shared != "" || v.ID == namespaceChanged) {
			return v, true
		}
		if inComponent && successor.parent == old.parent {
			return ownReplacement(old, successor, "metadata.namespace"), true
		}
	}
	return verdict{}, false
}
