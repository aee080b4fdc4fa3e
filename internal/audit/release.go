package audit

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// A preview does not show what a Helm release will install. The state lists what it has installed so far.

// judgeUpgrade judges a release that is updated in place. Helm deletes each object that has left the chart, even if
// another resource has just taken it over, unless the live object has the annotation that keeps it.
func (p *preview) judgeUpgrade(s *workloadStep) (v verdict) {
	var withData []object
	for _, o := range s.before.installed {
		for _, claimant := range p.declared.claimants(o, true) {
			if claimant != s.after && claimant.role == owns && !claimant.keptByHelm && p.relation(s.before, claimant) != render.DifferentClusters {
				v.successor, v.contents = claimant, append(v.contents, o)
				break
			}
		}
		if o.holdsData() {
			withData = append(withData, o)
		}
	}
	switch {
	case v.successor != nil:
		v.Finding = finding(Fail, stillDeclared,
			"these releases are upgraded, and Helm deletes an object that leaves the chart although the program declares it under another resource",
			"give that resource the annotation `helm.sh/resource-policy: keep`, in an update that leaves the release as it is", "change the release")
	case len(withData) > 0 || len(s.before.installed) == 0:
		v.contents = withData
		v.Finding = finding(Warn, insideRelease, "these releases hold data and are upgraded, and no preview shows what Helm will delete",
			"check with `helm template` that the new chart and values still make each object that holds data")
	}
	return v
}

// adopter returns a release that may take the workload's object over in this update, or nil. Helm refuses to install over
// an object, which stops the update, unless the object's annotation names the release or the release has takeOwnership.
func (p *preview) adopter(old *workload) *workload {
	releases := p.declared.adopters[anyRelease]
	if old.helmOwner != "" {
		releases = slices.Concat(releases, p.declared.adopters[old.helmOwner], p.declared.adopters[unknownValue])
	}
	for _, release := range releases {
		if p.relation(old, release) != render.DifferentClusters {
			return release
		}
	}
	return nil
}
