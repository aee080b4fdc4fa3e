package audit

import (
	"slices"
	"strings"
)

// step is one operation in a preview.
type step struct {
	Op             string    `json:"op"`
	URN            urn       `json:"urn"`
	OldState       *resource `json:"oldState"`
	NewState       *resource `json:"newState"`
	ReplaceReasons []string  `json:"replaceReasons"`
}

type diagnostic struct {
	URN      urn    `json:"urn"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// preview is what an audit keeps of `pulumi preview --json`.
type preview struct {
	// stored holds each instance of a provider that the state has, and planned what the program makes of each provider.
	stored  map[reference]*provider
	planned map[urn]*provider
	// replacements holds the step of each provider that is replaced.
	replacements map[urn]step

	workloads map[urn]workloadPlan
	// oldCopies are the workloads that are deleted at the end of a replacement, be it this update's or an earlier one's.
	oldCopies []oldCopy

	summary struct {
		Same int `json:"same"`
	}
	sames int

	failed, protected bool
	firstFailure      urn
	// wroteToStderr and reachedResource are for neverStarted.
	wroteToStderr, reachedResource bool
}

// workloadPlan is a workload's provider before and after. It has none after if it is deleted.
type workloadPlan struct {
	handover
	replaced, followsProvider, deleteFirst bool
}

func newPreview() *preview {
	return &preview{
		stored: map[reference]*provider{}, planned: map[urn]*provider{},
		replacements: map[urn]step{}, workloads: map[urn]workloadPlan{},
	}
}

func (p *preview) addDiagnostic(d diagnostic) {
	p.wroteToStderr = p.wroteToStderr || d.Severity == "info#err"
	if d.Severity != "error" {
		return
	}
	p.failed = true
	p.protected = p.protected || strings.Contains(d.Message, "marked for protection") || strings.Contains(d.Message, "it is protected")
	if p.firstFailure == "" {
		p.firstFailure = d.URN
	}
}

func (p *preview) addStep(s step) {
	if s.Op == "same" {
		p.sames++
	}
	if kind, _ := s.URN.split(); kind != stackType && s.Op != "refresh" {
		p.reachedResource = true
	}
	switch {
	case s.URN.isProvider():
		p.addProvider(s)
	case s.OldState.isWorkload():
		p.addWorkload(s)
	}
}

func (p *preview) addProvider(s step) {
	if s.OldState != nil {
		p.stored[s.OldState.reference()] = newProvider(s.OldState)
	}
	if s.NewState != nil && s.Op != "refresh" {
		p.planned[s.URN] = newProvider(s.NewState)
	}
	if s.Op == "replace" {
		p.replacements[s.URN] = s
	}
}

func (p *preview) addWorkload(s step) {
	plan := workloadPlan{handover: handover{from: s.OldState.Provider}}
	if s.NewState != nil {
		plan.to = s.NewState.Provider
	}
	switch s.Op {
	case "delete-replaced":
		if !s.OldState.RetainOnDelete {
			p.oldCopies = append(p.oldCopies, oldCopy{s.URN, plan.from})
		}
	case "replace":
		plan.replaced, plan.followsProvider = true, followsProvider(plan.handover, s.ReplaceReasons)
		plan.deleteFirst = len(s.ReplaceReasons) == 0
		p.workloads[s.URN] = plan
	case "same", "update", "delete":
		if !p.workloads[s.URN].replaced {
			p.workloads[s.URN] = plan
		}
	}
}

// followsProvider reports whether a workload is replaced on account of its provider, and not of its own inputs.
func followsProvider(h handover, reasons []string) bool {
	switch {
	case slices.Contains(reasons, "provider"):
		return true
	case h.from == h.to:
		return false
	case len(reasons) == 0: // The engine gives none for what a delete-first replacement takes with it.
		return true
	}
	// It looks at these two options before it looks at the provider.
	return h.from.urn() == h.to.urn() && (slices.Contains(reasons, "replaceWith") || slices.Contains(reasons, "deletedWith"))
}

func (p *preview) report() Report {
	replaced, deleteFirst := map[handover][]urn{}, map[handover]bool{}
	for name, plan := range p.workloads {
		if plan.followsProvider {
			replaced[plan.handover] = append(replaced[plan.handover], name)
			deleteFirst[plan.handover] = deleteFirst[plan.handover] || plan.deleteFirst
		}
	}
	findings := append(p.judgeHalfDone(), judgeEach(replaced, func(h handover) Finding {
		c := p.change(h)
		c.deleteFirst = deleteFirst[h]
		return c.judgeReplacement()
	})...)
	if p.failed || p.neverStarted() {
		findings = append(findings, p.failure())
	}
	return newReport(Preview, nil, findings)
}

func (p *preview) change(h handover) change {
	replacement := p.replacements[h.to.urn()]
	c := change{handover: h, before: p.stored[h.from], after: p.planned[h.to.urn()], reasons: replacement.ReplaceReasons}
	c.halfDone = c.sameProvider() && replacement.OldState != nil && replacement.OldState.reference() != h.from
	return c
}

// neverStarted reports whether the language host refused the program, as YAML's does for a wrong type. It prints why
// by itself, so the JSON has no error. The one resource that is the same is then the stack.
func (p *preview) neverStarted() bool {
	return p.wroteToStderr && !p.reachedResource && p.summary.Same <= 1
}

// failure does not quote the error, which can hold whatever a program or a plugin printed.
func (p *preview) failure() Finding {
	detail := "the preview failed"
	if p.firstFailure != "" {
		detail += " at " + describe(p.firstFailure)
	}
	if p.protected {
		return finding(Fail, "preview-failed", detail+", because it would replace or delete a protected resource",
			"do not lift protect while audit reports any other failure")
	}
	return finding(Fail, "preview-failed", detail+", so it does not show all that an update would do", "run `pulumi preview` to see the error")
}

// judgeHalfDone finds what an update that failed in the middle of a provider's replacement left for this one.
func (p *preview) judgeHalfDone() []Finding {
	leftOver := map[handover][]urn{}
	for _, old := range p.oldCopies {
		live, shown := p.workloads[old.workload]
		if !shown && p.sames < p.summary.Same {
			live.to = old.provider.urn().unseen()
		}
		if h := (handover{old.provider, live.to}); live.to != "" && live.from != old.provider {
			leftOver[h] = append(leftOver[h], old.workload)
		}
	}

	// Workloads that the failed update did not reach still name the provider's old instance.
	unreached, inUse := map[handover][]urn{}, map[reference]bool{}
	for name, plan := range p.workloads {
		inUse[plan.from] = true
		if !plan.replaced && plan.from != plan.to && plan.from.urn() == plan.to.urn() && p.stored[plan.to] != nil {
			unreached[plan.handover] = append(unreached[plan.handover], name)
		}
	}
	return slices.Concat(
		judgeEach(leftOver, func(h handover) Finding { return p.change(h).judgeOldCopies() }),
		judgeEach(unreached, func(h handover) Finding { return p.change(h).judgeUnreached(inUse[h.to]) }),
	)
}
