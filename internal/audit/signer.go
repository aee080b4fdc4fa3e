package audit

import (
	"cmp"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// signerNotes says of each provider that signs as someone else after the update who it was, and who it will be.
func (p *preview) signerNotes() (notes []Finding) {
	handovers := map[handover]bool{}
	for instance, s := range p.providerSteps {
		handovers[handover{instance, s.to}] = true
	}
	for _, s := range p.workloads {
		if s.before != nil && s.after != nil && s.before.provider.urn() != s.after.provider.urn() {
			handovers[s.handover()] = true
		}
	}
	for h := range handovers {
		before, after := p.stored[h.from], p.planned[h.to.urn()]
		if before == nil || after == nil || before.kubeconfig == after.kubeconfig && before.context == after.context {
			continue
		}
		was, whyWas := before.target()
		now, whyNow := after.target()
		if whyWas != nil || whyNow != nil {
			continue
		}
		if note, changes := signerChange(was.user, now.user); changes {
			note.Provider = after.urn
			notes = append(notes, note)
		}
	}
	order := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Detail, b.Detail))
	}
	slices.SortFunc(notes, order)
	return slices.CompactFunc(notes, func(a, b Finding) bool { return order(a, b) == 0 })
}

func signerChange(was, now kubeconfig.User) (note Finding, changes bool) {
	differences := authenticator.Compare(authenticator.ReadBlock(was.Exec), authenticator.ReadBlock(now.Exec))
	note = finding(Note, signerChanged, "it signs with %s now, and with %s after this update").about(signerOf(was), signerOf(now))
	if signerOf(was) == signerOf(now) {
		note = finding(Note, signerChanged, "it still signs with %s, but this update changes how it gets them, which can pick another identity").about(signerOf(now))
	}
	note.Fields = differences.In(authenticator.Credentials, authenticator.Role, authenticator.Session, authenticator.Precedence).Names()
	return note, len(note.Fields) > 0 || signerOf(was) != signerOf(now)
}

func signerOf(user kubeconfig.User) quotation {
	if user.Exec == nil || user.Token != "" {
		return "credentials that the kubeconfig holds"
	}
	return quotation(authenticator.ReadBlock(user.Exec).Signer().String())
}
