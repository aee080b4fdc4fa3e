package probe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
)

// Access is what the cluster's access entries grant the signer.
type Access struct {
	// Entry is nil if the signer has none.
	Entry    *eksapi.AccessEntry
	Policies []eksapi.AccessPolicy
	// Unread is why no more than the entry's principal is known.
	Unread error
}

// Access reads the signer's access entry from EKS.
func (p *Probe) Access() (Access, error) {
	return askAWS(p, &p.seen.access, func() (Access, error) {
		listed, err := p.Listing()
		switch {
		case err != nil:
			return Access{}, err
		case listed.Elsewhere:
			return Access{}, errors.New("the cluster that EKS has under this name is not this server")
		case listed.AuthenticationMode == eksapi.ModeConfigMap:
			return Access{}, nil
		}
		who, err := p.Principal()
		if err != nil {
			return Access{}, fmt.Errorf("who signs is not known: %w", err)
		}
		ctx, cancel := p.requestContext()
		defer cancel()
		principals, err := listed.eks.Principals(ctx, listed.Name)
		i := slices.IndexFunc(principals, who.is)
		if i < 0 {
			return Access{}, err
		}
		entry, err := listed.eks.AccessEntry(ctx, listed.Name, principals[i])
		entry.PrincipalARN = principals[i]
		granted := Access{Entry: &entry, Unread: err}
		if err == nil {
			granted.Policies, granted.Unread = listed.eks.AccessPolicies(ctx, listed.Name, principals[i])
		}
		return granted, nil
	})
}
