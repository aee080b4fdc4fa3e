package audit

import (
	"slices"
	"time"
)

// export is what an audit keeps of `pulumi stack export`.
type export struct {
	providers map[reference]*provider
	// workloads holds the provider of each workload.
	workloads map[urn]reference
	oldCopies []*workload
	// trusting holds the Kubeconfigs that have the user's word that their providers have an identifier.
	trusting map[urn]bool
	handout
}

func newExport() *export {
	return &export{providers: map[reference]*provider{}, workloads: map[urn]reference{}, trusting: map[urn]bool{}}
}

func (e *export) add(r *resource) {
	if r == nil {
		return
	}
	e.noteHandout(r)
	switch {
	case r.URN.kind() == kubeconfigType:
		e.trusting[r.URN] = settingOf(member(r.Inputs, "clusterIdentifierInUse")).mayBeTrue() || settingOf(member(r.Inputs, "followCaRotation")).mayBeTrue()
	case r.URN.isProvider():
		e.providers[r.reference()] = newProvider(r, Export)
	case !r.isKubernetes() || r.External:
	case !r.Delete:
		e.workloads[r.URN] = r.Provider
	case !r.RetainOnDelete:
		if old := newWorkload(r.URN, r).as(owns); old != nil {
			e.oldCopies = append(e.oldCopies, old)
		}
	}
}

func (e *export) report(now time.Time) Report {
	counts := map[urn]int{}
	for _, provider := range e.workloads {
		counts[provider.urn()]++
	}
	report := Report{Input: Export, Findings: e.judgeHalfDone()}
	if e.mayLeaveTheStack() {
		report.Unexamined = []string{"Other stacks may use this stack's kubeconfig, and were not examined: audit an export of each."}
	}
	for _, p := range e.providers {
		if p.superseded || p.onlyRenders() {
			continue
		}
		p.isTrusted = slices.ContainsFunc(p.sources, func(source urn) bool { return e.trusting[source] })
		dangers, forEKS := p.dangers(now)
		if !forEKS {
			continue
		}
		report.Providers = append(report.Providers, Provider{URN: p.urn, Workloads: counts[p.urn], HasIdentifier: p.identifier.given()})
		for _, f := range dangers {
			f.Provider = p.urn
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}

// judgeHalfDone finds what an update that failed in the middle of a provider's replacement left for the next.
func (e *export) judgeHalfDone() []Finding {
	findings, judged := findingSet{}, map[handover]Finding{}
	add := func(f Finding, workload urn, provider reference) {
		kind := kindOfType(workload.kind())
		findings.add(f, provider.urn(), Object{URN: workload, Kind: kind, HoldsData: object{kind: kind}.holdsData(), approvedAs: []urn{workload, provider.urn()}})
	}
	for _, old := range e.oldCopies {
		h := handover{old.provider, e.workloads[old.urn]}
		if h.to == "" || h.to == h.from || e.providers[h.from].onlyRenders() {
			continue
		}
		if _, done := judged[h]; !done {
			judged[h] = newChange(h, e.providers[h.from], e.providers[h.to], nil).judgeOldCopies()
		}
		add(judged[h], old.urn, h.from)
	}
	for workload, from := range e.workloads {
		if p := e.providers[from]; p != nil && p.superseded {
			add(finding(Warn, halfDone, "an update failed half way through replacing the provider, before it reached these objects", mendHalfDone), workload, from)
		}
	}
	return findings.list()
}
