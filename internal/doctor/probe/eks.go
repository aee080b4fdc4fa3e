package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/rotation"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// Listing is EKS's record of the cluster that the kubeconfig is for.
type Listing struct {
	eksapi.Info
	eks    *eksapi.EKS
	region string
	// Elsewhere means that the cluster has the kubeconfig's name, but is not the server that it dials.
	Elsewhere bool
}

// Listing finds the cluster in EKS. A name is no proof, since another account can have the same one and
// the token may be for the wrong one, so the cluster with the server's endpoint is preferred.
func (p *Probe) Listing() (Listing, error) {
	return p.seen.listing.get(func() (Listing, error) {
		if _, err := p.Credential(); err != nil {
			return Listing{}, errors.New("the user entry gives no credentials to ask with")
		}
		claims, _ := p.Claims()
		region := cmp.Or(p.StatedRegion(), p.Program.BlockRegion(), claims.Region)
		if region == "" {
			return Listing{}, errors.New("the kubeconfig does not say which region the cluster is in")
		}
		ctx, cancel := p.requestContext()
		defer cancel()
		config, err := awscreds.LoadConfig(ctx, p.awsOptions(region))
		if err != nil {
			return Listing{}, err
		}
		listed := Listing{eks: eksapi.NewEKS(config), region: region}

		named, namedErr := eksapi.Info{}, fmt.Errorf("a cluster with this endpoint was %w in %s", eksapi.ErrNotFound, region)
		if name := cmp.Or(p.ARN.Name, p.Program.SignedName()); name != "" {
			named, namedErr = listed.eks.Describe(ctx, name)
		}
		if namedErr == nil && p.serves(named) {
			listed.Info = named
			return listed, nil
		}
		if info, ok := p.search(ctx, listed.eks); ok {
			listed.Info = info
			return listed, nil
		}
		switch {
		case namedErr != nil:
			return Listing{}, namedErr
		case p.ARN.ARN != "" && named.ARN != p.ARN.ARN:
			return Listing{}, fmt.Errorf("these credentials see %s, not %s", named.ARN, p.ARN.ARN)
		case p.ARN.ARN == "" && p.Program.Opaque():
			return Listing{}, errors.New("the exec block chooses its own credentials, so the cluster's account is not known")
		}
		listed.Info, listed.Elsewhere = named, !p.isAlias(named)
		return listed, nil
	})
}

// serves reports whether the cluster entry names this cluster's endpoint, directly or through a tunnel.
func (p *Probe) serves(info eksapi.Info) bool {
	endpoint, err := render.ParseEndpoint(info.Endpoint)
	return err == nil && (render.SameEndpoint(info.Endpoint, p.Cluster.Value.Server) || strings.EqualFold(endpoint.Host, p.Cluster.Value.TLSServerName))
}

// isAlias reports whether the server is a working name of the user's own in front of the cluster.
func (p *Probe) isAlias(info eksapi.Info) bool {
	if _, err := p.Greeting(); err != nil || p.HostRegion() != "" {
		return false
	}
	ours, theirs := p.Authorities(info)
	return len(ours.Certificates) == 0 || ours.Overlaps(theirs)
}

// Authorities returns the entry's CA and EKS's. One that is absent or unreadable has no certificates.
func (p *Probe) Authorities(info eksapi.Info) (ours, theirs render.Authority) {
	ours, _ = render.ParseAuthority(string(p.Server.Authority()))
	theirs, _ = render.ParseAuthority(info.CertificateAuthorityData)
	return ours, theirs
}

// search looks through the region for the server's endpoint, for as long as ctx allows.
func (p *Probe) search(ctx context.Context, eks *eksapi.EKS) (eksapi.Info, bool) {
	names, _ := eks.List(ctx)                          // Without permission to list, the name is all there is to go by.
	infos, _ := eks.DescribeAll(ctx, names, func() {}) // A cluster that cannot be described is no match.
	if i := slices.IndexFunc(infos, p.serves); i >= 0 {
		return infos[i], true
	}
	return eksapi.Info{}, false
}

// ExpectedName is what the server wants tokens signed for, or "" if that is not known.
func (p *Probe) ExpectedName() string {
	if listed, err := p.Listing(); err == nil && !listed.Elsewhere {
		return cmp.Or(listed.OutpostClusterID, listed.Name)
	}
	if p.Program.OutpostClusterID != "" {
		return ""
	}
	return p.ARN.Name
}

// ClusterRegion is the region that the cluster is known to be in, or "". It is never a guess.
func (p *Probe) ClusterRegion() string {
	if region := p.StatedRegion(); region != "" {
		return region
	}
	listed, _ := p.Listing()
	return listed.region
}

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
	return p.seen.access.get(func() (Access, error) {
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
			return Access{}, fmt.Errorf("who signs is not Known: %w", err)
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

// Rotation says, in the words of the Kubeconfig resource, how the entry's CA is behind EKS's. It is "" if it is not.
func (p *Probe) Rotation() string {
	listed, err := p.Listing()
	if err != nil || listed.Elsewhere {
		return ""
	}
	kept, current := p.Authorities(listed.Info)
	standing := rotation.Compare(kept, current)
	if !standing.Behind() {
		return ""
	}
	ctx, cancel := p.requestContext()
	defer cancel()
	authorities, _ := listed.eks.CertificateAuthorities(ctx, listed.Name) // Without them, the text gives no date.
	text, _ := standing.Explain(authorities)
	return text
}
