package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/rotation"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// ErrDeleted means that the cluster's own account and region no longer have it. Such an error is also an eksapi.ErrNotFound.
var ErrDeleted = errors.New("has been deleted")

// Listing is EKS's record of the cluster that the kubeconfig is for.
type Listing struct {
	eksapi.Info
	// Elsewhere means that the cluster has the kubeconfig's name, but is not the server that it dials.
	Elsewhere bool

	eks    *eksapi.EKS
	region string
}

// Listing finds the cluster in EKS. A name is no proof, since another account can have the same one and
// the token may be for the wrong one, so the cluster with the server's endpoint is preferred.
func (p *Probe) Listing() (Listing, error) {
	return askAWS(p, &p.seen.listing, func() (Listing, error) {
		config, err := p.lookupConfig()
		if err != nil {
			return Listing{}, err
		}
		ctx, cancel := p.requestContext()
		defer cancel()
		listed := Listing{eks: eksapi.NewEKS(config), region: config.Region}

		name := cmp.Or(p.ARN.Name, p.Program.SignedName())
		if name != "" {
			listed.Info, err = listed.eks.Describe(ctx, name)
		}
		if !p.serves(listed.Info) {
			switch found, searchErr := p.search(ctx, listed); {
			case searchErr == nil:
				listed.Info, err = found, nil
			case name == "":
				return Listing{}, searchErr
			case errors.Is(err, eksapi.ErrNotFound):
				return Listing{}, p.explainNotFound(ctx, config, err)
			case err == nil:
				err, listed.Elsewhere = p.sameAccount(listed.Info), !p.isAlias(listed.Info)
			}
		}
		if err != nil {
			return Listing{}, err
		}
		p.Redact.AddPublic(listed.ARN, listed.Endpoint)
		return listed, nil
	})
}

// lookupConfig returns the identity and the region to read EKS with.
func (p *Probe) lookupConfig() (aws.Config, error) {
	if _, err := p.Credential(); err != nil && p.Options.LookupProfile == "" {
		return aws.Config{}, errors.New("the user entry gives no credentials to ask with")
	}
	claims, _ := p.Claims()
	switch region := cmp.Or(p.LikelyRegion(), claims.Region); {
	case region == "":
		return aws.Config{}, errors.New("the kubeconfig does not say which region the cluster is in")
	case p.Options.LookupProfile != "":
		return p.Machine.lookupConfig(p.ctx, p.Options, region, p.Program.NoCache)
	default:
		return awscreds.LoadConfig(p.ctx, p.awsOptions(region))
	}
}

// explainNotFound tells a deleted cluster from one that was looked for in the wrong account.
func (p *Probe) explainNotFound(ctx context.Context, config aws.Config, notFound error) error {
	if p.ARN.Region != config.Region { // So the ARN is not known, or is not this server's.
		return notFound
	}
	switch asker, err := awscreds.Caller(ctx, config); {
	case err != nil:
		return notFound
	case asker.AccountID != p.ARN.Account:
		return fmt.Errorf("EKS was asked in account %s, but the cluster is in %s", asker.AccountID, p.ARN.Account)
	}
	return fmt.Errorf("%s %w: %w", p.ARN.ARN, ErrDeleted, notFound)
}

// sameAccount returns an error unless a cluster that has the right name, but another endpoint, can be the one meant.
func (p *Probe) sameAccount(named eksapi.Info) error {
	switch {
	case p.ARN.ARN != "" && named.ARN != p.ARN.ARN:
		return fmt.Errorf("these credentials see %s, not %s", named.ARN, p.ARN.ARN)
	case p.ARN.ARN != "":
	case p.Options.LookupProfile != "":
		ref, _ := awsname.ParseClusterRef(named.ARN) // EKS made it.
		if who, known := p.KnownPrincipal(); !known || who.AccountID != ref.Account {
			return fmt.Errorf("the profile %q sees %s, which has another endpoint", p.Options.LookupProfile, named.ARN)
		}
	case p.Opaque():
		return errors.New("the exec block chooses its own credentials, so the cluster's account is not known")
	}
	return nil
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

// search looks through the region for the server's endpoint, for as long as ctx allows. It returns an
// eksapi.ErrNotFound only if it saw every cluster.
func (p *Probe) search(ctx context.Context, listed Listing) (eksapi.Info, error) {
	names, err := listed.eks.List(ctx)
	infos, failures := listed.eks.DescribeAll(ctx, names, func() {})
	if i := slices.IndexFunc(infos, p.serves); i >= 0 {
		return infos[i], nil
	}
	return eksapi.Info{}, cmp.Or(err, cmp.Or(failures...), fmt.Errorf("a cluster with this endpoint was %w in %s", eksapi.ErrNotFound, listed.region))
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
	if region := p.Region(); region != "" {
		return region
	}
	listed, _ := p.Listing()
	return listed.region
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
