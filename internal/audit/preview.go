package audit

import (
	"cmp"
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
	// sources are the resources that its inputs came from, if it is replaced for no reason of its own.
	sources []urn
}

// latest returns the workload as the update leaves it, or as it was if the update deletes it.
func (s *workloadStep) latest() *workload { return cmp.Or(s.after, s.before) }

func (s *workloadStep) isUpgrade() bool {
	return s.op == "update" && s.before != nil && s.before.kind == releaseKind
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
	replacements map[urn]replacement
	// newProviders are those that the update creates, and lostKubeconfigs those that it leaves without their kubeconfig.
	newProviders, lostKubeconfigs map[urn]bool
	hasExplicitProvider           bool
	// inUse holds the instances that have workloads now.
	inUse   map[reference]bool
	changes map[handover]*change

	// workloads own their objects, and references patch or read them.
	workloads, references []*workloadStep
	// oldCopies are the workloads that are deleted as part of a replacement, be it this update's or an earlier one's.
	oldCopies []*workload
	// unexplained are Kubernetes resources whose steps audit cannot read.
	unexplained []urn
	// refreshed holds the workloads that a refresh reads, and forgotten those that it drops as their cluster is unreachable.
	refreshed map[urn]*workload
	forgotten map[urn]bool
	// deletedFirst holds the resources of any provider that are deleted before they are made anew.
	deletedFirst    map[urn]bool
	deletedClusters map[urn]clusterStep
	handout
	kubeconfigChanges bool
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
		newProviders: map[urn]bool{}, lostKubeconfigs: map[urn]bool{}, inUse: map[reference]bool{}, changes: map[handover]*change{},
		refreshed: map[urn]*workload{}, forgotten: map[urn]bool{}, deletedFirst: map[urn]bool{}, deletedClusters: map[urn]clusterStep{},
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
	if strings.Contains(d.Message, "`deleteUnreachable` option is enabled") {
		p.forgotten[d.URN] = true
	}
	if message, ok := ourMessage(d); ok {
		p.ourMessages = append(p.ourMessages, message)
	}
}

func (p *preview) addStep(s step) {
	p.stack = s.URN
	p.outcome.addStep(s)
	p.addCluster(s)
	if s.OldState != nil {
		p.noteHandout(s.OldState)
		p.kubeconfigChanges = p.kubeconfigChanges || s.URN.kind() == kubeconfigType && s.Op != "same" && s.Op != "refresh"
	}
	switch s.Op {
	case "discard", "discard-replaced", "remove-pending-replace":
		return
	case "refresh":
		if s.URN.isProvider() && s.OldState != nil {
			p.stored[s.OldState.reference()] = newProvider(s.OldState, Preview)
		}
		p.refreshed[s.URN] = newWorkload(s.URN, s.OldState)
		return
	case "read", "read-replacement":
		if w := newWorkload(s.URN, s.NewState); w != nil && w.name != unknownValue {
			w.role = reads
			p.references = append(p.references, &workloadStep{op: s.Op, after: w})
		}
		return
	case "create-replacement", "import-replacement": // Each has a replace step too.
		p.showsReplacementSteps = true
		return
	case "delete-replaced":
		p.showsReplacementSteps = true
	case "replace":
		if s.OldState != nil && s.OldState.PendingReplacement {
			p.deletedFirst[s.OldState.URN] = true
		}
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
		p.hasExplicitProvider = p.hasExplicitProvider || !p.planned[s.URN].onlyRenders()
	}
	if s.OldState == nil {
		p.newProviders[s.URN] = true
		return
	}
	instance := s.OldState.reference()
	p.stored[instance] = newProvider(s.OldState, Preview)
	if s.NewState != nil && losesKubeconfig(p.stored[instance], p.planned[s.URN]) {
		p.lostKubeconfigs[s.URN] = true
	}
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
	before, after := newWorkload(s.URN, s.OldState), newWorkload(s.URN, s.NewState)
	for _, w := range []*workload{before, after} {
		if w != nil && !p.hasExplicitProvider {
			p.hasExplicitProvider = !w.provider.urn().isDefault() && !p.newSideOf(w.provider).onlyRenders()
		}
	}
	if patch := (workloadStep{op: s.Op, before: before.as(patches), after: after.as(patches)}); patch.latest() != nil {
		p.references = append(p.references, &patch)
	}
	w := &workloadStep{op: s.Op, before: before.as(owns), after: after.as(owns), reasons: s.ReplaceReasons}
	switch {
	case before == nil && s.Op != "create" && s.Op != "import" && s.Op != "same" && s.Op != "update" && lacksOldState(s):
		p.unexplained = append(p.unexplained, s.URN)
	case w.latest() == nil:
	case w.before == nil:
		p.workloads = append(p.workloads, w)
	case s.Op == "delete-replaced":
		p.oldCopies = append(p.oldCopies, w.before)
	default:
		p.workloads, p.inUse[w.before.provider] = append(p.workloads, w), true
		w.createsFirst, w.deletesFirst = s.OldState.Delete, s.OldState.PendingReplacement
		if s.Op == "replace" && len(w.reasons) == 0 {
			for _, list := range members(s.OldState.PropertyDependencies) {
				w.sources = append(w.sources, dependenciesOf(list)...)
			}
		}
	}
}

// lacksOldState reports whether a step on a Kubernetes resource does not say which object it is about. Pulumi leaves out
// a state that it fails to write.
func lacksOldState(s step) bool {
	old := s.OldState
	return (s.URN.isOfKubernetes() || s.URN.isTypedCRD()) && (old == nil || !old.isComponent() && !old.External && old.Provider == "")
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
		c.renamed = p.newProviders[h.to.urn()] && p.providerSteps[h.from].op == "delete"
		p.changes[h] = c
	}
	return p.changes[h]
}
