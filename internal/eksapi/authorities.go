package eksapi

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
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
	listed, err := pages(ctx, e, "ListCertificateAuthorities", name, func(ctx context.Context, next *string, as func(*eks.Options)) ([]types.CertificateAuthoritySummary, *string, error) {
		out, err := e.client.ListCertificateAuthorities(ctx, &eks.ListCertificateAuthoritiesInput{ClusterName: &name, NextToken: next}, as)
		if err != nil {
			return nil, nil, err
		}
		return out.CertificateAuthorities, out.NextToken, nil
	})
	if err != nil {
		return nil, err
	}
	authorities := make([]CertificateAuthority, len(listed))
	for i, summary := range listed {
		err := e.call(ctx, "DescribeCertificateAuthority", name, func(ctx context.Context, as func(*eks.Options)) error {
			out, err := e.client.DescribeCertificateAuthority(ctx, &eks.DescribeCertificateAuthorityInput{ClusterName: &name, CertificateAuthorityId: summary.Id}, as)
			if err != nil {
				return err
			}
			if out.CertificateAuthority == nil {
				return errIncomplete
			}
			authorities[i] = newCertificateAuthority(out.CertificateAuthority)
			return nil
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
