package doctor

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// caNotice is how long before its end a CA is warned of.
const caNotice = 30 * 24 * time.Hour

// authorityFaults lists what will stop, or stops other clients, about a CA that kubectl trusts today. It judges the
// chain that lasts longest, so a spare certificate in a bundle raises no alarm.
func authorityFaults(p *probe.Probe, chains [][]*x509.Certificate) (faults []Check) {
	if news := p.Rotation(); news != "" {
		faults = append(faults, found(Warn, "%s", news).because("EKS has a CA that the kubeconfig lacks").advise(fix.RefreshCluster(p)))
	}
	chain := slices.MaxFunc(chains, func(a, b []*x509.Certificate) int { return authorityEnd(a).Compare(authorityEnd(b)) })
	if end := authorityEnd(chain); time.Until(end) < caNotice {
		faults = append(faults, found(Warn, "its CA ends on %s, %s, and then no client can connect", end.UTC().Format(time.DateOnly), inDays(time.Until(end))).
			because("the CA ends within 30 days").advise(fix.RotateAuthority(p)))
	}
	if objection := strictObjection(chain); objection != "" {
		faults = append(faults, found(Warn, "%s, so strict clients such as Python 3.13 and later refuse it", objection).
			because("strict clients refuse the CA").advise(fix.RotateAuthority(p)))
	}
	return faults
}

// authorityEnd returns the first end among the CAs of a chain. A certificate that is trusted directly is its own CA.
func authorityEnd(chain []*x509.Certificate) time.Time {
	authorities := chain[min(1, len(chain)-1):]
	return slices.MinFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}

func inDays(left time.Duration) string {
	const day = 24 * time.Hour
	if days := left.Round(day) / day; days > 1 {
		return fmt.Sprintf("in %d days", days)
	}
	return "in a day or so"
}

// strictObjection says what OpenSSL's strict mode finds wrong with a chain that Go accepts, or returns "".
func strictObjection(chain []*x509.Certificate) string {
	critical := func(ca *x509.Certificate) bool {
		return slices.ContainsFunc(ca.Extensions, func(e pkix.Extension) bool { return e.Critical && e.Id.String() == basicConstraintsOID })
	}
	for i, ca := range chain[1:] {
		switch issued := chain[i]; {
		case len(ca.SubjectKeyId) == 0:
			return "its CA has no key identifier"
		case len(issued.AuthorityKeyId) == 0:
			return "it does not give the key identifier of its CA"
		case ca.KeyUsage == 0:
			return "its CA states no key usage"
		case !critical(ca):
			return "its CA's basic constraints are not marked critical"
		}
	}
	return ""
}

const basicConstraintsOID = "2.5.29.19"
