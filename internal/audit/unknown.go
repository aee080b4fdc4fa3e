package audit

import (
	"slices"
	"strings"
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

// hides reports whether an unknown value keeps a component's children out of the preview.
func (t *tree) hides(u urn) bool {
	if renamed, ok := t.renamed[u]; ok {
		u = renamed
	}
	c := t.components[u]
	if c != nil && c.deleted {
		return false
	}
	// The preview does not say which provider a component has, so any unknown one counts.
	mayHaveUnknownProvider := u.isOfKubernetes() && (t.anyUnknownProvider || len(t.unchecked) > 0)
	return t.incomplete[u.kind()+":"+u.name()] || !t.hasChildren[u] && (c != nil && c.unknownInputs || mayHaveUnknownProvider)
}

// newHidingComponents returns the components that the update creates and whose children are hidden, sorted.
func (t *tree) newHidingComponents() []urn {
	return slices.DeleteFunc(slices.Sorted(slices.Values(t.newComponents)), func(u urn) bool { return !t.hides(u) })
}

func hiddenFromPreview() verdict {
	return verdict{isHidden: true, Finding: finding(Fail, hidden,
		"an unknown value keeps these objects out of the preview, so nothing shows that they stay", applyUnknownFirst)}
}

// judgeHiddenChild judges a workload that only looks deleted. If its provider's replacement is a loss, that is the finding,
// so that an approval of hidden does not cover it.
func (p *preview) judgeHiddenChild(old *workload) (verdict, bool) {
	if !slices.ContainsFunc(p.ancestors(old), p.hides) {
		return verdict{}, false
	}
	if s := p.providerSteps[old.provider]; s.op == "replace" {
		if f := p.change(handover{old.provider, s.to}).judgeReplacement(false); f.Status == Fail {
			return verdict{Finding: f, isHidden: true}, true
		}
	}
	return hiddenFromPreview(), true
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
	case keepsName && keepsNamespace && successor.content != 0 && successor.content == old.content && !successor.forcesReplacement:
		return verdict{}
	case old.holdsData(), !keepsNamespace && successor.namespace == "", successor.forcesReplacement && !old.autoNamed:
		return hiddenFromPreview()
	}
	// At worst its own inputs replace it, which would pass if the preview showed it.
	return verdict{isHidden: true, Finding: finding(Note, replaced,
		"their provider has an unknown input, so the preview does not show whether these objects are updated or made anew")}
}
