package audit

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// A workload of the new program "claims" an object if it owns, patches or reads it, or is a release that has installed it.
// Kubernetes has no second object of one name, so a claimant's create only takes the live object over, and the old
// workload's delete then removes it.

// Keys of declarations.byObject that are no namespace's name.
const (
	// anyNamespace files every workload once more, for an old object that has no namespace to compare.
	anyNamespace = ""
	// noNamespace files a workload that its provider has found to be cluster-wide.
	noNamespace = "/"
)

// anyRelease is the key of declarations.adopters for the releases that take over any object.
const anyRelease = ""

// declarations indexes the workloads of the new program, so that no rule has to search them all.
type declarations struct {
	byObject map[object][]*workload
	created  map[*workload]bool
	// namesakes holds a created workload by its kind and name, and something that it could share with an old one.
	namesakes map[namesakeKey]*workload
	// adopters holds the Helm releases that are installed or upgraded, by name.
	adopters map[string][]*workload
	// hidingComponents are the components that are created, and whose children an unknown value hides.
	hidingComponents []urn
}

func (p *preview) indexDeclarations() *declarations {
	d := &declarations{
		byObject: map[object][]*workload{}, adopters: map[string][]*workload{},
		created: map[*workload]bool{}, namesakes: map[namesakeKey]*workload{}, hidingComponents: p.newHidingComponents(),
	}
	for _, s := range slices.Concat(p.workloads, p.references) {
		w := s.after
		if w == nil || p.newSideOf(w.provider).onlyRenders() {
			continue
		}
		unchecked := p.isUnchecked(w)
		if s.before != nil && s.op != "replace" {
			w.keptByHelm = s.before.keptByHelm
			for _, o := range s.before.installed {
				d.add(o, w)
			}
			if !unchecked {
				w.object, w.uid = s.before.object, s.before.uid
			}
		}
		namespace := p.namespaceOf(w)
		if w.namespace == "" && !unchecked {
			namespace = noNamespace
		}
		if s.before == nil && w.role == owns {
			d.addCreated(w, namespace, p.newSideOf(w.provider).defaultNamespace())
		}
		if w.name != "" && (w.name != unknownValue || s.before == nil) {
			d.add(object{w.kind, namespace, w.name}, w)
		}
		if w.kind == releaseKind && w.role == owns && s.op != "same" {
			name := w.name
			if w.takesOwnership {
				name = anyRelease
			}
			d.adopters[name] = append(d.adopters[name], w)
		}
	}
	return d
}

func (d *declarations) add(o object, w *workload) {
	for _, key := range []object{o, {o.kind, anyNamespace, o.name}} {
		d.byObject[key] = append(d.byObject[key], w)
	}
}

func (d *declarations) addCreated(w *workload, namespace, defaultNamespace string) {
	d.created[w] = true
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
	return doubtful, found
}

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
	case old.urn.kind() == claimant.urn.kind() && claimant.role == owns && isMadeAlike(old, claimant):
		v.Finding = finding(Fail, stillDeclared, what, howToRename(old), "if that does not fit, "+retainFirst)
	default:
		v.Finding = finding(Fail, stillDeclared, what, retainFirst+": see "+renameGuide)
	}
	return v, true
}

// isMadeAlike reports whether the program makes both workloads itself, or a component of one type makes both.
func isMadeAlike(old, claimant *workload) bool {
	return old.parent.kind() == claimant.parent.kind() || !old.parent.isOfKubernetes() && !claimant.parent.isOfKubernetes()
}

func mayBeDeclared(why string) Finding {
	return finding(Fail, cannotTell, "the update deletes these objects, and audit cannot tell whether the program still declares them: "+why,
		"if the new resource takes these objects over, "+retainFirst, "if it does not, remove the old resources in an update of their own")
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
	if release := p.adopter(old); release != nil {
		return verdict{Finding: mayBeDeclared("a Helm release may adopt them, and a preview does not show its objects"), successor: release}, true
	}
	if components := p.declared.hidingComponents; len(components) > 0 {
		return verdict{Finding: mayBeDeclared("an unknown value hides the objects of the new %s").about(components[0])}, true
	}
	return verdict{}, false
}
