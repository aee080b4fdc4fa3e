package audit

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// A workload of the new program "claims" an object if it declares it. Kubernetes has no second object of one name, so
// the claimant's create only takes the live object over, and the old workload's delete then removes it.

// Keys of declarations.byObject that are no namespace's name.
const (
	// anyNamespace files every workload once more, for an old object that has no namespace to compare.
	anyNamespace = ""
	// noNamespace files a workload that its provider has found to be cluster-wide.
	noNamespace = "/"
)

// declarations indexes the workloads of the new program, so that no rule has to search them all.
type declarations struct {
	byObject map[object][]*workload
	// contents holds one workload of each provider for a Namespace by its name, and for a CRD by the kind that it defines.
	contents map[object][]*workload
	created  map[*workload]bool
	// namesakes holds a created workload by its kind and name, and something that it could share with an old one.
	namesakes map[namesakeKey]*workload
	// releases are the Helm releases that are created. A preview does not show their objects.
	releases []*workload
	// hidingComponents are the components that are created, and whose children an unknown value hides.
	hidingComponents []urn
}

func (p *preview) indexDeclarations() *declarations {
	d := &declarations{
		byObject: map[object][]*workload{}, contents: map[object][]*workload{},
		created: map[*workload]bool{}, namesakes: map[namesakeKey]*workload{}, hidingComponents: p.newHidingComponents(),
	}
	type use struct {
		container object
		by        reference
	}
	filed := map[use]bool{}
	for _, s := range p.workloads {
		w := s.after
		if w == nil || p.newSideOf(w.provider).onlyRenders() {
			continue
		}
		unchecked := p.isUnchecked(w)
		if s.before != nil && s.op != "replace" && !unchecked {
			w.object, w.uid = s.before.object, s.before.uid
		}
		namespace := p.namespaceOf(w)
		if w.namespace == "" && !unchecked {
			namespace = noNamespace
		}
		for _, container := range []object{{kind: namespaceKind, name: namespace}, {kind: crdKind, name: w.kind}} {
			if key := (use{container, w.provider}); !filed[key] {
				filed[key], d.contents[container] = true, append(d.contents[container], w)
			}
		}
		if s.before == nil {
			d.addCreated(w, namespace, p.newSideOf(w.provider).defaultNamespace())
		}
		if w.name != "" && (w.name != unknownValue || s.before == nil) {
			for _, key := range []object{{w.kind, namespace, w.name}, {w.kind, anyNamespace, w.name}} {
				d.byObject[key] = append(d.byObject[key], w)
			}
		}
	}
	return d
}

func (d *declarations) addCreated(w *workload, namespace, defaultNamespace string) {
	d.created[w] = true
	if w.kind == releaseKind {
		d.releases = append(d.releases, w)
	}
	for _, shared := range []urn{w.parent, w.provider.urn()} {
		d.namesakes[namesakeKey{w.kind, w.name, shared}] = w
	}
	if namespace == defaultNamespace {
		d.namesakes[namesakeKey{w.kind, w.name, ""}] = w
	}
}

// claimants returns the workloads that declare an object, be it in any cluster. With surely unset, it returns those that
// may, depending on a namespace that the preview does not show.
func (d *declarations) claimants(o object, surely bool) []*workload {
	switch {
	case o.name == "":
		return nil
	case !surely:
		return d.byObject[object{o.kind, unknownValue, o.name}]
	case o.namespace != "" && len(d.byObject[object{o.kind, noNamespace, o.name}]) > 0:
		o.namespace = anyNamespace
	}
	return d.byObject[o]
}

// relation says whether two workloads are in one cluster.
func (p *preview) relation(old, declared *workload) render.Sameness {
	if old.provider.sameInstance(declared.provider) {
		return render.SameCluster
	}
	sameness := p.change(handover{old.provider, declared.provider}).sameness
	// Two live objects of one name cannot be in one cluster.
	if sameness == render.MaybeSameCluster && old.object == declared.object && old.uid != "" && declared.uid != "" && old.uid != declared.uid {
		return render.DifferentClusters
	}
	return sameness
}

// judgeClaims looks for a workload, other than the old one's own successor, that needs what is deleted.
func (p *preview) judgeClaims(old, successor *workload) (doubtful verdict, found bool) {
	for _, o := range append([]object{old.object}, old.installed...) {
		for _, surely := range []bool{true, false} {
			for _, claimant := range p.declared.claimants(o, surely) {
				if claimant == successor {
					continue
				}
				if v, ok := p.judgeClaimant(old, claimant, surely); ok && v.ID == stillDeclared {
					return v, true
				} else if ok && !found {
					doubtful, found = v, true
				}
			}
		}
	}
	if v, ok := p.judgeContents(old); ok {
		return v, true
	}
	return doubtful, found
}

const (
	addAlias    = "to rename a resource or give it another parent, add an alias for the old one: see " + renameGuide
	retainFirst = "set retainOnDelete on the old resource in an update of its own, and then make this change"
)

// judgeClaimant finds nothing if the claimant is in another cluster.
func (p *preview) judgeClaimant(old, claimant *workload, surely bool) (verdict, bool) {
	const what = "the update deletes these objects although the program still declares them under another resource"
	v := verdict{successor: claimant}
	switch sameness := p.relation(old, claimant); {
	case sameness == render.DifferentClusters:
		return verdict{}, false
	case sameness == render.MaybeSameCluster:
		v.Finding = p.change(handover{old.provider, claimant.provider}).cannotTell(what, retainFirst)
	case !surely:
		v.Finding = mayBeDeclared("another resource has the same name, and a namespace that the preview does not show")
	case isRenamedWithItsComponent(old, claimant):
		v.Finding = finding(Fail, stillDeclared, what,
			"to rename a Chart or a ConfigGroup, set resourcePrefix to its old name, since an alias may not reach its objects: see "+renameGuide)
	case old.urn.kind() == claimant.urn.kind():
		v.Finding = finding(Fail, stillDeclared, what, addAlias, "if an alias does not fit, "+retainFirst)
	default:
		v.Finding = finding(Fail, stillDeclared, what, retainFirst+": see "+renameGuide)
	}
	return v, true
}

// isRenamedWithItsComponent reports whether two workloads differ in the name of the Chart or ConfigGroup that made them.
// Those start the name of each child with their resourcePrefix, which defaults to their own name.
func isRenamedWithItsComponent(old, claimant *workload) bool {
	return strings.HasPrefix(old.parent.kind(), kubernetesPackage) && old.parent.kind() == claimant.parent.kind() &&
		strings.HasPrefix(old.urn.name(), old.parent.name()+":") && old.parent.name() != claimant.parent.name()
}

func mayBeDeclared(why string) Finding {
	return finding(Fail, cannotTell, "the update deletes these objects, and audit cannot tell whether the program still declares them: "+why,
		"if the new resource takes these objects over, "+retainFirst, "if it does not, remove the old resources in an update of their own")
}

// judgeContents judges the deletion of a Namespace or a CRD, which takes along every object in it or of its kind.
func (p *preview) judgeContents(old *workload) (verdict, bool) {
	container := object{kind: old.kind, name: cmp.Or(old.defines, old.name)}
	for _, w := range p.declared.contents[container] {
		// A program for several clusters often has one namespace in all of them, so a doubt is not enough here.
		if p.relation(old, w) == render.SameCluster {
			return verdict{Finding: finding(Fail, stillDeclared,
				"deleting a Namespace or a CRD deletes every object in it or of its kind, and the program still declares some of those",
				"keep it in the program, or "+retainFirst)}, true
		}
	}
	return verdict{}, false
}

// judgeMoveToOtherCluster explains a deletion by a new workload for the same object. judgeClaims has shown that any such
// workload is in another cluster.
func (p *preview) judgeMoveToOtherCluster(old *workload) (verdict, bool) {
	for _, claimant := range p.declared.claimants(old.object, true) {
		if p.declared.created[claimant] {
			return verdict{Finding: movedAway(moveTo(claimant.provider.urn())), successor: claimant}, true
		}
	}
	return verdict{}, false
}

// judgePossibleClaims looks for a new resource that could declare the object without the preview showing it.
func (p *preview) judgePossibleClaims(old *workload) (verdict, bool) {
	if old.autoNamed { // No program would ask for a random name.
		return verdict{}, false
	}
	for _, o := range append([]object{old.object}, old.installed...) {
		o.name = unknownValue
		for _, surely := range []bool{true, false} {
			for _, claimant := range p.declared.claimants(o, surely) {
				if p.relation(old, claimant) != render.DifferentClusters {
					return verdict{Finding: mayBeDeclared("a new resource of their kind has a name that is unknown or secret"), successor: claimant}, true
				}
			}
		}
	}
	for _, release := range p.declared.releases {
		if mayInstall(release, old) && p.relation(old, release) != render.DifferentClusters {
			return verdict{Finding: mayBeDeclared("a preview does not show the objects of a new Helm release"), successor: release}, true
		}
	}
	if components := p.declared.hidingComponents; len(components) > 0 {
		return verdict{Finding: mayBeDeclared("an unknown value hides the objects of the new %s").about(components[0])}, true
	}
	return verdict{}, false
}

// mayInstall reports whether there is a sign that a new release has the old workload's object. Without one the deletion
// is harmless, since Helm fails the update before it takes over an object that it was not told to.
func mayInstall(release, old *workload) bool {
	return release.takesOwnership || release.urn.name() == old.urn.name() || release.urn.name() == old.parent.name() ||
		release.name != "" && (old.helmOwner == release.name || strings.Contains(old.name, release.name)) ||
		bytes.Contains(release.values, []byte(`"`+old.name+`"`))
}
