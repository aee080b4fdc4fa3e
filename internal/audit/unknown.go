package audit

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// An unknown value keeps two things out of a preview. A component such as a Chart does not declare its children, so
// they look deleted. And a provider whose own inputs are unknown is not asked to check or compare its workloads, so
// they all look updated.

// tree is what a preview shows of the resources' parents, and of what unknown values hide among them.
type tree struct {
	components map[urn]*component
	// renamed holds the new URN of each component that has an alias.
	renamed map[urn]urn
	// hasChildren holds the parents of what the new program visibly declares.
	hasChildren map[urn]bool
	// incomplete holds the type and name of each component that has warned that its preview is incomplete.
	incomplete map[string]bool
	// unchecked holds the workloads that the engine has warned that it cannot compare.
	unchecked          map[urn]bool
	anyUnknownProvider bool
	// newComponents are those that the update creates.
	newComponents []urn
}

type component struct {
	oldParent              urn
	deleted, unknownInputs bool
}

func newTree() tree {
	return tree{
		components: map[urn]*component{}, renamed: map[urn]urn{}, hasChildren: map[urn]bool{},
		incomplete: map[string]bool{}, unchecked: map[urn]bool{},
	}
}

func (t *tree) addStep(s step) {
	if s.NewState != nil {
		t.hasChildren[s.NewState.Parent] = true
	}
	if !s.OldState.isComponent() && !s.NewState.isComponent() {
		return
	}
	c := &component{deleted: s.NewState == nil, unknownInputs: s.NewState != nil && holdsUnknown(s.NewState.Inputs)}
	t.components[s.URN] = c
	if s.OldState == nil {
		t.newComponents = append(t.newComponents, s.URN)
		return
	}
	c.oldParent = s.OldState.Parent
	if old := s.OldState.URN; old != "" && old != s.URN {
		t.components[old], t.renamed[old] = c, s.URN
	}
}

func (t *tree) addDiagnostic(d diagnostic) {
	switch {
	case strings.Contains(d.Message, "has inputs that are not known during preview"):
		t.unchecked[d.URN] = true
	case !strings.Contains(d.Message, "Preview is incomplete") && !strings.Contains(d.Message, "[Can't preview]"):
	case strings.Contains(d.Message, " -- "): // A ConfigGroup or ConfigFile names itself in the text alone.
		subject, _, _ := strings.Cut(d.Message, " -- ")
		t.incomplete[strings.TrimPrefix(subject, "warning: ")] = true
	default:
		t.incomplete[d.URN.kind()+":"+d.URN.name()] = true
	}
}

// ancestors returns the components that an old workload is inside, the nearest first.
func (t *tree) ancestors(old *workload) (list []urn) {
	const deepest = 100
	for u := old.parent; u != "" && u.kind() != stackType && len(list) < deepest; u = t.components[u].oldParent {
		list = append(list, u)
		if t.components[u] == nil {
			break
		}
	}
	return list
}

// hiding is why a component's children are missing from a preview.
type hiding int

const (
	notHiding hiding = iota
	byItsInputs
	// byAProvider is for a component of the Kubernetes provider that has no children while some provider is unknown. The
	// preview does not say which provider a component has.
	byAProvider
)

func (t *tree) hiding(u urn) hiding {
	if renamed, ok := t.renamed[u]; ok {
		u = renamed
	}
	switch c := t.components[u]; {
	case c != nil && c.deleted:
		return notHiding
	case t.incomplete[u.kind()+":"+u.name()], c != nil && c.unknownInputs && !t.hasChildren[u]:
		return byItsInputs
	case (t.anyUnknownProvider || len(t.unchecked) > 0) && strings.HasPrefix(u.kind(), kubernetesPackage) && !t.hasChildren[u]:
		return byAProvider
	}
	return notHiding
}

// newHidingComponents returns the components that the update creates and whose children are hidden, sorted.
func (t *tree) newHidingComponents() []urn {
	return slices.DeleteFunc(slices.Sorted(slices.Values(t.newComponents)), func(u urn) bool { return t.hiding(u) == notHiding })
}

// judgeHiddenChild judges a workload that only looks deleted. What really happens to it depends on its provider.
func (p *preview) judgeHiddenChild(old *workload) (verdict, bool) {
	for _, component := range p.ancestors(old) {
		if why := p.hiding(component); why != notHiding {
			return verdict{Finding: p.judgeProviderOfHidden(old, why), isHidden: true}, true
		}
	}
	return verdict{}, false
}

func (p *preview) judgeProviderOfHidden(old *workload, why hiding) Finding {
	const what = "an unknown value hides these objects from the preview"
	doubtful := func(cause string) Finding {
		return finding(Fail, cannotTell, what+", and audit cannot tell whether they keep their provider: "+cause, applyUnknownFirst)
	}
	s, listed := p.providerSteps[old.provider]
	if !listed {
		s.to = old.provider
	}
	before, after := p.stored[old.provider], p.newSideOf(s.to)
	was, is := before.defaultNamespace(), after.defaultNamespace()
	switch {
	case s.op == "replace":
		return p.change(handover{old.provider, s.to}).judgeReplacement(false)
	case s.to == "":
		return doubtful("the update deletes that provider")
	case old.provider.urn().isNeverShown() && !p.inUseAfter[old.provider]:
		return doubtful("Pulumi leaves default providers out of a preview, and no other resource shows that this one stays")
	case why == byAProvider && !old.provider.urn().isNeverShown() && (after == nil || !after.unknownConfig):
		return doubtful("the unknown value belongs to another provider")
	case p.mayMoveToNewProvider(old.provider):
		return doubtful("the update creates a provider that no visible resource uses")
	case p.mayMoveToIdleProvider(old.provider):
		return doubtful("the stack has another provider that may be for this cluster, and that no visible resource uses")
	case s.op == "update" && was == old.namespace && is != was && is != unknownValue:
		return namespaceChange(before, after)
	case s.op == "update" && was == old.namespace && is != was && mayLeave(old.namespace, after),
		after == p.byDefault && old.namespace == "default" && is != "default" && is != unknownValue:
		return namespaceDoubt()
	}
	if kept := p.change(handover{old.provider, s.to}).judgeKept(); kept.ID != "" {
		return kept
	}
	return finding(Warn, hidden, what+", so Pulumi lists them as deleted; their provider stays, and they go only if their component drops them", applyUnknownFirst)
}

// mayMoveToNewProvider reports whether the update creates a provider that seems to be for hidden workloads, and that
// would replace those of another.
func (p *preview) mayMoveToNewProvider(from reference) bool {
	return slices.ContainsFunc(p.newProviders, func(u urn) bool {
		to := u.withoutID() + unknownValue
		return !p.inUseAfter[to] && p.change(handover{from, to}).replacesWorkloads()
	})
}

// findIdleProviders returns those that an earlier update declared, and that have no workload before this one or visibly
// after it. Only a preview with the unchanged resources can show that.
func (p *preview) findIdleProviders() (idle []reference) {
	for instance, s := range p.providerSteps {
		if p.showsSames() && s.to != "" && !p.inUse[instance] && !p.inUseAfter[s.to] {
			idle = append(idle, s.to)
		}
	}
	return idle
}

// mayMoveToIdleProvider reports whether an idle provider would replace another's workloads, perhaps on their own cluster.
func (p *preview) mayMoveToIdleProvider(from reference) bool {
	return slices.ContainsFunc(p.idleProviders, func(to reference) bool {
		c := p.change(handover{from, to})
		return c.sameness != render.DifferentClusters && c.replacesWorkloads()
	})
}

// mayLeave reports whether there is reason to fear for objects in a provider's namespace, when its new one is unknown.
// Most kubeconfigs set no namespace, so an unknown one is no reason for the objects in "default".
func mayLeave(namespace string, after *provider) bool {
	return namespace != "default" || after != nil && after.namespace.given()
}

// isUnchecked reports whether a workload's new inputs are the program's own, without the provider's defaults.
func (p *preview) isUnchecked(declared *workload) bool {
	after := p.planned[declared.provider.urn()]
	return p.unchecked[declared.urn] || after != nil && after.unknownConfig
}

// judgeUnchecked compares a workload's inputs in place of its provider, since the update may yet replace it.
func (p *preview) judgeUnchecked(s *workloadStep) verdict {
	old, successor := s.before, s.after
	namespace := p.namespaceOf(successor)
	keepsName := successor.name == old.name || successor.name == "" && (old.autoNamed || old.kind == releaseKind)
	keepsNamespace := old.namespace == "" || namespace == old.namespace
	switch {
	case !keepsName && successor.name != unknownValue, !keepsNamespace && namespace != unknownValue:
		return p.judgeOwnReplacement(s)
	case !keepsNamespace && successor.namespace == "" && mayLeave(old.namespace, p.newSideOf(successor.provider)):
		return verdict{Finding: namespaceDoubt(), isHidden: true}
	case successor.forcesReplacement && !old.autoNamed:
		return verdict{isHidden: true, Finding: finding(Fail, cannotTell,
			"their provider has an unknown input, so the preview does not show whether replaceOnChanges replaces these objects under the same name, which deletes them",
			applyUnknownFirst)}
	case keepsName && keepsNamespace && successor.content != 0 && successor.content == old.content && !successor.forcesReplacement:
		return verdict{}
	}
	return verdict{isHidden: true, Finding: finding(Warn, hidden,
		"their provider stays but has an unknown input, so the preview does not show whether these objects are updated or replaced", applyUnknownFirst)}
}
