package audit

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	showSames            = "--show-sames"
	showReplacementSteps = "--show-replacement-steps"
)

// step is one operation in a preview.
type step struct {
	Op             string    `json:"op"`
	URN            urn       `json:"urn"`
	OldState       *resource `json:"oldState"`
	NewState       *resource `json:"newState"`
	ReplaceReasons []string  `json:"replaceReasons"`
}

// workloadStep is what an update does to one workload. before is nil for a new one, and after for one that it deletes.
type workloadStep struct {
	op            string
	before, after *workload
	reasons       []string
	// createsFirst and deletesFirst give the order of a replacement.
	createsFirst, deletesFirst bool
}

func (s *workloadStep) handover() handover { return handover{s.before.provider, s.after.provider} }

// providerStep is what an update does to one instance of a provider. to is empty if it deletes it.
type providerStep struct {
	op string
	to reference
}

// preview is what an audit keeps of `pulumi preview --json`.
type preview struct {
	// stored holds each instance of a provider that the state has, and planned what the program makes of each provider.
	stored  map[reference]*provider
	planned map[urn]*provider
	// byDefault is the default provider, as far as the stack's configuration shows it.
	byDefault     *provider
	providerSteps map[reference]providerStep
	// replacements holds the reasons and the old instance of each provider that is replaced.
	replacements  map[urn]replacement
	newProviders  []urn
	idleProviders []reference
	// inUse holds the instances that have workloads now, and inUseAfter those that visibly have some after the update.
	inUse, inUseAfter map[reference]bool
	changes           map[handover]*change

	workloads []*workloadStep
	// oldCopies are the workloads that are deleted as part of a replacement, be it this update's or an earlier one's.
	oldCopies []*workload
	// unexplained are Kubernetes resources whose steps audit cannot read.
	unexplained []urn
	tree
	declared *declarations

	outcome
	showsReplacementSteps bool
	// stack is any URN of the stack.
	stack       urn
	planBreaks  []PlanBreak
	ourMessages []Message
}

type replacement struct {
	of      reference
	reasons []string
}

func newPreview() *preview {
	return &preview{
		stored: map[reference]*provider{}, planned: map[urn]*provider{}, byDefault: newProvider(&resource{}, Preview),
		providerSteps: map[reference]providerStep{}, replacements: map[urn]replacement{},
		inUse: map[reference]bool{}, inUseAfter: map[reference]bool{}, changes: map[handover]*change{},
		tree: newTree(), outcome: outcome{listed: map[string]int{}},
	}
}

func (p *preview) addConfig(key string, value jsontext.Value) {
	if input, ok := strings.CutPrefix(key, kubernetesPackage); ok {
		p.byDefault.set(input, value)
	}
}

func (p *preview) addDiagnostic(d diagnostic) {
	p.outcome.addDiagnostic(d)
	p.tree.addDiagnostic(d)
	if message, ok := ourMessage(d); ok {
		p.ourMessages = append(p.ourMessages, message)
	}
}

func (p *preview) addStep(s step) {
	p.stack = s.URN
	p.outcome.addStep(s)
	switch s.Op {
	case "refresh", "read", "read-replacement", "discard", "discard-replaced", "remove-pending-replace":
		if s.URN.isProvider() && s.OldState != nil {
			p.stored[s.OldState.reference()] = newProvider(s.OldState, Preview)
		}
		return
	case "create-replacement", "import-replacement": // Each has a replace step too.
		p.showsReplacementSteps = true
		return
	case "delete-replaced":
		p.showsReplacementSteps = true
	case "replace":
		// A deletion that comes first is planned under the new URN and made under the old one. One that comes last is not.
		if s.OldState != nil && s.OldState.URN != "" && s.OldState.URN != s.URN && !s.OldState.Delete {
			p.planBreaks = append(p.planBreaks, PlanBreak{s.URN, aliasBreaksPlan})
		}
	}
	p.tree.addStep(s)
	if s.URN.isProvider() {
		p.addProvider(s)
	} else {
		p.addWorkload(s)
	}
}

func (p *preview) addProvider(s step) {
	if s.NewState != nil {
		p.planned[s.URN] = newProvider(s.NewState, Preview)
		p.anyUnknownProvider = p.anyUnknownProvider || p.planned[s.URN].unknownConfig
	}
	if s.OldState == nil {
		p.newProviders = append(p.newProviders, s.URN)
		return
	}
	instance := s.OldState.reference()
	p.stored[instance] = newProvider(s.OldState, Preview)
	switch s.Op {
	case "replace":
		p.replacements[s.URN] = replacement{instance, s.ReplaceReasons}
		p.providerSteps[instance] = providerStep{s.Op, s.URN.withoutID()}
	case "same", "update":
		p.providerSteps[instance] = providerStep{s.Op, s.URN.withoutID() + reference(s.OldState.ID)}
	default:
		if _, isReplaced := p.providerSteps[instance]; !isReplaced {
			p.providerSteps[instance] = providerStep{op: s.Op}
		}
	}
}

func (p *preview) addWorkload(s step) {
	w := &workloadStep{op: s.Op, before: newWorkload(s.URN, s.OldState), after: newWorkload(s.URN, s.NewState), reasons: s.ReplaceReasons}
	if w.before != nil {
		w.createsFirst, w.deletesFirst = s.OldState.Delete, s.OldState.PendingReplacement
	}
	switch {
	case w.before == nil && s.Op != "create" && s.Op != "import" && s.Op != "same" && s.Op != "update" && lacksOldState(s):
		p.unexplained = append(p.unexplained, s.URN)
	case w.before == nil && w.after == nil:
	case s.Op == "delete-replaced" && w.before != nil:
		p.oldCopies = append(p.oldCopies, w.before)
	default:
		p.workloads = append(p.workloads, w)
		if w.before != nil {
			p.inUse[w.before.provider] = true
		}
		if w.after != nil {
			p.inUseAfter[w.after.provider] = true
		}
	}
}

// lacksOldState reports whether a step on a Kubernetes resource does not say which object it is about. Pulumi leaves out
// a state that it fails to write.
func lacksOldState(s step) bool {
	old := s.OldState
	return strings.HasPrefix(s.URN.kind(), kubernetesPackage) && (old == nil || !old.isComponent() && !old.External && old.Provider == "")
}

// newSideOf returns what the program makes of a provider, or nil if the input does not show that.
func (p *preview) newSideOf(r reference) *provider {
	if planned := p.planned[r.urn()]; planned != nil || !r.urn().isDefault() {
		return planned
	}
	return p.byDefault
}

// change compares the two providers of a handover, once for all of its workloads.
func (p *preview) change(h handover) *change {
	if p.changes[h] == nil {
		var missingFlags []string
		if !p.showsSames() {
			missingFlags = append(missingFlags, showSames)
		}
		if !p.showsReplacementSteps && h.from.urn() == h.to.urn() {
			missingFlags = append(missingFlags, showReplacementSteps)
		}
		c := newChange(h, p.stored[h.from], p.planned[h.to.urn()], missingFlags)
		replacement, isReplaced := p.replacements[h.to.urn()]
		c.reasons, c.halfDone = replacement.reasons, isReplaced && c.sameProvider() && replacement.of != h.from
		p.changes[h] = c
	}
	return p.changes[h]
}
