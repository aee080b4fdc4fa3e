package eksapi

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
)

// CertificateAuthority is one of a cluster's CAs. During a rotation there are two.
type CertificateAuthority struct {
	// Data is its certificate, as PEM in base64.
	Data string
	// Signing marks one that signs the API server's certificate, or is being made to.
	Signing bool
	// Retired marks one that did so once.
	Retired bool
	// EKS activates it by itself between these two times. They are zero if that is not planned.
	EarliestActivation, LatestActivation time.Time
}

// CertificateAuthorities returns a cluster's CAs. Many identities that may describe a cluster may not ask this.
func (e *EKS) CertificateAuthorities(ctx context.Context, name string) ([]CertificateAuthority, error) {
	pages := eks.NewListCertificateAuthoritiesPaginator(e.client, &eks.ListCertificateAuthoritiesInput{ClusterName: &name})
	listed, err := list(ctx, e, "ListCertificateAuthorities", name, pages,
		func(page *eks.ListCertificateAuthoritiesOutput) ([]types.CertificateAuthoritySummary, *string) {
			return page.CertificateAuthorities, page.NextToken
		})
	if err != nil {
		return nil, err
	}
	authorities := make([]CertificateAuthority, len(listed))
	for i, summary := range listed {
		authorities[i], err = call(ctx, e, "DescribeCertificateAuthority", name, func() (CertificateAuthority, error) {
			out, err := e.client.DescribeCertificateAuthority(ctx, &eks.DescribeCertificateAuthorityInput{ClusterName: &name, CertificateAuthorityId: summary.Id})
			if err != nil || out.CertificateAuthority == nil {
				return CertificateAuthority{}, cmp.Or(err, awscall.ErrEmptyAnswer)
			}
			return newCertificateAuthority(out.CertificateAuthority), nil
		})
		if err != nil {
			return nil, err
		}
	}
	return authorities, nil
}

func newCertificateAuthority(ca *types.CertificateAuthority) CertificateAuthority {
	signing := ca.SigningStatus == types.CertificateAuthoritySigningStatusInUse || ca.SigningStatus == types.CertificateAuthoritySigningStatusActivating
	authority := CertificateAuthority{Data: aws.ToString(ca.Data), Signing: signing, Retired: !signing && ca.ActivatedAt != nil}
	if events := ca.ScheduledEvents; events != nil {
		authority.EarliestActivation, authority.LatestActivation = aws.ToTime(events.FirstAutoActivation), aws.ToTime(events.FinalAutoActivation)
	}
	return authority
}
