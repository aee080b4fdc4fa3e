package audit

import (
	"cmp"
	"slices"
)

// account gathers the verdicts on a preview's steps.
type account struct {
	*preview
	summary  Summary
	findings findingSet
}

func (p *preview) report() Report {
	p.declared = p.indexDeclarations()
	a := account{preview: p, findings: findingSet{}}
	a.summary.Stack, a.summary.Project, _, _ = p.stack.parts()
	a.summary.Complete = p.showsSames()
	a.addWorkloads()
	a.addOldCopies()
	a.addPatches()
	a.addProviders()
	for _, resource := range p.unexplained {
		a.record("delete", &workload{urn: resource}, unexplained())
	}
	for resource := range p.forgotten {
		a.record("delete", cmp.Or(p.refreshed[resource], &workload{urn: resource}), verdict{Finding: finding(Fail, forgotten,
			"the cluster is unreachable and the provider has deleteUnreachable, so the refresh drops these objects from the state, although they may still run",
			"remove deleteUnreachable in an update with no refresh, and unset `PULUMI_K8S_DELETE_UNREACHABLE`",
			"unless the cluster is gone, find out why it is unreachable with `eksauth doctor`")})
	}
	for _, s := range p.deletedClusters {
		a.findings.add(s.finding(), "", p.objectOf(s.cluster, verdict{}))
	}
	if failure, failed := p.failure(); failed {
		a.findings.add(failure, "")
	}
	return Report{
		Input: Preview, Summary: &a.summary, Findings: a.findings.list(),
		Notes: p.signerNotes(), Messages: p.ourMessages, PlanBreaks: p.allPlanBreaks(), Unexamined: p.unexamined(),
	}
}

// record counts a step of an object that exists, and reports its verdict.
func (a *account) record(op string, old *workload, v verdict) {
	a.summary.count(op, v)
	if v.ID != "" {
		a.findings.add(v.guardingData(old).Finding, old.provider.urn(), a.objectOf(old, v))
	}
}

func (a *account) addWorkloads() {
	for _, s := range a.workloads {
		switch {
		case s.before == nil:
			a.summary.Created++
			a.addAmbient(s)
		case a.forgotten[s.before.urn]: // `pulumi refresh` shows it as a deletion.
			a.refreshed[s.before.urn] = s.before
		case !a.stored[s.before.provider].onlyRenders():
			v := a.judge(s).guardingData(s.before)
			if v.Status != Fail && (s.after != nil || v.ID != "") {
				if ambient := a.judgeAmbient(s); ambient.ID != "" {
					v = verdict{Finding: ambient}
				}
			}
			a.record(s.op, s.before, v)
		}
	}
}

func (a *account) addAmbient(s *workloadStep) {
	if f := a.judgeAmbient(s); f.ID != "" {
		a.findings.add(f, s.after.provider.urn(), a.objectOf(s.after, verdict{}))
	}
}

// addOldCopies judges those that an earlier update left. This update's own have been judged by their replace steps.
func (a *account) addOldCopies() {
	type copyKey struct {
		urn      urn
		provider reference
		id       string
	}
	byURN, replacedNow := map[urn]*workloadStep{}, map[copyKey]int{}
	for _, s := range a.workloads {
		if s.before == nil || len(a.oldCopies) == 0 {
			continue
		}
		byURN[s.before.urn] = s
		if s.op == "replace" {
			replacedNow[copyKey{s.before.urn, s.before.provider, s.before.id}]++
		}
	}
	for _, old := range a.oldCopies {
		if key := (copyKey{old.urn, old.provider, old.id}); replacedNow[key] > 0 {
			replacedNow[key]--
		} else if !old.retained && !a.stored[old.provider].onlyRenders() {
			a.record("delete", old, a.judgeOldCopy(old, byURN[old.urn]))
		}
	}
}

func (a *account) addPatches() {
	for _, s := range a.references {
		if s.after.as(patches) != nil {
			a.addAmbient(s)
		} else if s.after == nil && a.deletesWholeObject(s.before) {
			a.record("delete", s.before, verdict{Finding: patchedObjectDeleted()})
		}
	}
}

// addProviders reports what a provider's update does even to objects that are not among the steps.
func (a *account) addProviders() {
	for provider := range a.lostKubeconfigs {
		a.findings.add(lostKubeconfig(), provider)
	}
	for instance, s := range a.providerSteps {
		if s.op == "update" && !a.summary.Complete {
			if f := a.change(handover{instance, s.to}).judgeKept(); f.ID != "" {
				a.findings.add(f, instance.urn())
			}
		}
	}
}

// unexamined returns the reasons, other than findings, not to promise that the update deletes nothing.
func (p *preview) unexamined() (reasons []string) {
	if slices.ContainsFunc(p.workloads, (*workloadStep).isUpgrade) {
		reasons = append(reasons, "A Helm release is upgraded, and no preview shows what Helm will delete.")
	}
	if p.kubeconfigChanges && p.mayLeaveTheStack() || p.mayChangeWithNoStep() {
		reasons = append(reasons, "Other stacks may get a changed kubeconfig from this one, and were not examined: audit a preview of each after this update.")
	}
	return reasons
}

// objectOf describes a workload for a report.
func (p *preview) objectOf(old *workload, v verdict) Object {
	o := Object{URN: old.urn, Kind: cmp.Or(old.kind, kindOfType(old.urn.kind())), parent: old.parent}
	o.HoldsData = old.holdsData() || old.role == patches && v.ID == removed
	if !old.secretName && old.name != unknownValue && old.namespace != unknownValue {
		o.Namespace, o.Name = old.namespace, old.name
		for _, inside := range v.contents {
			o.Contents = append(o.Contents, inside.kind+" "+inside.name)
		}
	}
	o.approvedAs = append([]urn{old.urn, old.provider.urn()}, p.ancestors(old)...)
	if successor := v.successor; successor != nil {
		o.approvedAs = append(o.approvedAs, successor.urn, successor.provider.urn())
		if successor.urn != old.urn {
			o.Successor = successor.urn
		}
	}
	return o
}
