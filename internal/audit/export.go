package audit

import "time"

// export is what an audit keeps of `pulumi stack export`.
type export struct {
	providers map[reference]*provider
	// workloads holds the provider of each workload.
	workloads map[urn]reference
	oldCopies []oldCopy
}

func newExport() *export {
	return &export{providers: map[reference]*provider{}, workloads: map[urn]reference{}}
}

func (e *export) add(r *resource) {
	switch {
	case r == nil:
	case r.URN.isProvider():
		e.providers[r.reference()] = newProvider(r)
	case !r.isWorkload() || !r.Custom || r.Delete && r.RetainOnDelete:
	case r.Delete:
		e.oldCopies = append(e.oldCopies, oldCopy{r.URN, r.Provider})
	default:
		e.workloads[r.URN] = r.Provider
	}
}

func (e *export) report(now time.Time) Report {
	counts := map[urn]int{}
	for _, provider := range e.workloads {
		counts[provider.urn()]++
	}
	findings := e.judgeHalfDone()
	var listed []Provider
	for _, p := range e.providers {
		if p.Delete || p.onlyRenders() {
			continue
		}
		dangers, forEKS := p.dangers(now)
		if !forEKS {
			continue
		}
		listed = append(listed, Provider{URN: p.URN, Workloads: counts[p.URN]})
		for _, f := range dangers {
			f.Provider = p.URN
			findings = append(findings, f)
		}
	}
	return newReport(Export, listed, findings)
}

// judgeHalfDone finds what an update that failed in the middle of a provider's replacement left for the next.
func (e *export) judgeHalfDone() []Finding {
	leftOver, unreached := map[handover][]urn{}, map[handover][]urn{}
	for _, old := range e.oldCopies {
		if h := (handover{old.provider, e.workloads[old.workload]}); h.to != "" && h.to != h.from {
			leftOver[h] = append(leftOver[h], old.workload)
		}
	}
	for name, from := range e.workloads {
		if p := e.providers[from]; p != nil && p.Delete {
			unreached[handover{from: from}] = append(unreached[handover{from: from}], name)
		}
	}
	return append(
		judgeEach(leftOver, func(h handover) Finding {
			return change{handover: h, before: e.providers[h.from], after: e.providers[h.to]}.judgeOldCopies()
		}),
		judgeEach(unreached, func(handover) Finding {
			return finding(Warn, "half-done", "an update failed half way through its replacement, before it reached these workloads", mendHalfDone)
		})...,
	)
}
