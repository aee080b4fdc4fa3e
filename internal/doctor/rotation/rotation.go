// Package rotation says how a kubeconfig's CA stands to the one that EKS has now, and when the kubeconfig stops working.
package rotation

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// Rotation is how a kubeconfig's CA stands to the one that EKS has now. It goes by certificates, so their order and
// spelling do not count. The zero value is a CA that is up to date.
type Rotation struct {
	lacking render.Authority
	// disjoint marks a CA that holds none of EKS's certificates.
	disjoint bool
}

// Compare compares a kubeconfig's CA with the one that DescribeCluster gives. A kubeconfig with no CA is up to date.
func Compare(held, current render.Authority) Rotation {
	lacking := slices.DeleteFunc(slices.Clone(current.Certificates), func(certificate *x509.Certificate) bool {
		return slices.ContainsFunc(held.Certificates, certificate.Equal)
	})
	if len(held.Certificates) == 0 || len(lacking) == 0 {
		return Rotation{}
	}
	return Rotation{lacking: render.Authority{Certificates: lacking}, disjoint: !held.Overlaps(current)}
}

// Behind reports whether EKS has a certificate that the kubeconfig lacks.
func (r Rotation) Behind() bool {
	return len(r.lacking.Certificates) > 0
}

// Explain says what it means for a kubeconfig to be Behind, and whether it has stopped working. It takes the
// cluster's CAs as EKS lists them, or nil if EKS would not say.
func (r Rotation) Explain(listed []eksapi.CertificateAuthority) (text string, broken bool) {
	const (
		news   = "EKS has a new CA for this cluster"
		breaks = news + ", which the kubeconfig lacks. The kubeconfig stops working when that CA is activated"
	)
	if r.disjoint {
		return news + " and none of the kubeconfig's certificates, so the kubeconfig no longer works", true
	}
	i := slices.IndexFunc(listed, func(ca eksapi.CertificateAuthority) bool {
		parsed, _ := render.ParseAuthority(ca.Data)
		return parsed.Overlaps(r.lacking)
	})
	if i < 0 {
		return breaks + ", which EKS does by itself (eks:ListCertificateAuthorities and eks:DescribeCertificateAuthority tell when)", false
	}
	switch ca := listed[i]; {
	case ca.Signing:
		return news + " and has activated it. The kubeconfig lacks it, so it no longer works", true
	case ca.Retired:
		return "the kubeconfig lacks the CA that this cluster had before its last rotation, and stops working if that is rolled back", false
	default:
		return breaks + activation(ca), false
	}
}

func activation(ca eksapi.CertificateAuthority) string {
	earliest, latest := ca.EarliestActivation.UTC().Format(time.DateOnly), ca.LatestActivation.UTC().Format(time.DateOnly)
	switch {
	case ca.EarliestActivation.IsZero() && ca.LatestActivation.IsZero():
		return "; EKS has set no date for that yet"
	case ca.EarliestActivation.IsZero():
		return ", which EKS will do by " + latest
	case ca.LatestActivation.IsZero():
		return ", which EKS may do from " + earliest
	}
	return ", which EKS will do between " + earliest + " and " + latest
}
