package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// listing is EKS's record of the cluster that the kubeconfig is for.
type listing struct {
	eksapi.Info
	eks    *eksapi.EKS
	region string
	// elsewhere means that the cluster has the kubeconfig's name, but is not the server that it dials.
	elsewhere bool
}

// listing finds the cluster in EKS. A name is no proof, since another account can have the same one and
// the token may be for the wrong one, so the cluster with the server's endpoint is preferred.
func (e *exam) listing() (listing, error) {
	return e.seen.listing.get(func() (listing, error) {
		if _, err := e.credential(); err != nil {
			return listing{}, errors.New("the user entry gives no credentials to ask with")
		}
		claims, _ := e.claims()
		region := cmp.Or(e.statedRegion(), e.signing.region, claims.Region)
		if region == "" {
			return listing{}, errors.New("the kubeconfig does not say which region the cluster is in")
		}
		ctx, cancel := e.requestContext()
		defer cancel()
		config, err := awscreds.LoadConfig(ctx, e.awsOptions(region))
		if err != nil {
			return listing{}, err
		}
		listed := listing{eks: eksapi.NewEKS(config), region: region}

		named, namedErr := eksapi.Info{}, fmt.Errorf("a cluster with this endpoint was %w in %s", eksapi.ErrNotFound, region)
		if name := cmp.Or(e.arn.Name, e.signing.name); name != "" {
			named, namedErr = listed.eks.Describe(ctx, name)
		}
		if namedErr == nil && e.serves(named) {
			listed.Info = named
			return listed, nil
		}
		if info, ok := e.search(ctx, listed.eks); ok {
			listed.Info = info
			return listed, nil
		}
		switch {
		case namedErr != nil:
			return listing{}, namedErr
		case e.arn.ARN != "" && named.ARN != e.arn.ARN:
			return listing{}, fmt.Errorf("these credentials see %s, not %s", named.ARN, e.arn.ARN)
		case e.arn.ARN == "" && e.signing.opaque():
			return listing{}, errors.New("the exec block chooses its own credentials, so the cluster's account is not known")
		}
		listed.Info, listed.elsewhere = named, !e.isAlias(named)
		return listed, nil
	})
}

// serves reports whether the cluster entry names this cluster's endpoint, directly or through a tunnel.
func (e *exam) serves(info eksapi.Info) bool {
	endpoint, err := render.ParseEndpoint(info.Endpoint)
	return err == nil && (render.SameEndpoint(info.Endpoint, e.cluster.Value.Server) || strings.EqualFold(endpoint.Host, e.cluster.Value.TLSServerName))
}

// isAlias reports whether the server is a working name of the user's own in front of the cluster.
func (e *exam) isAlias(info eksapi.Info) bool {
	if _, err := e.greeting(); err != nil || e.hostRegion() != "" {
		return false
	}
	ours, theirs := e.authorities(info)
	return len(ours.Certificates) == 0 || ours.Overlaps(theirs)
}

// authorities returns the entry's CA and EKS's. One that is absent or unreadable has no certificates.
func (e *exam) authorities(info eksapi.Info) (ours, theirs render.Authority) {
	ours, _ = render.ParseAuthority(string(e.server.Authority()))
	theirs, _ = render.ParseAuthority(info.CertificateAuthorityData)
	return ours, theirs
}

// search looks through the region for the server's endpoint, for as long as ctx allows.
func (e *exam) search(ctx context.Context, eks *eksapi.EKS) (eksapi.Info, bool) {
	names, _ := eks.List(ctx)                          // Without permission to list, the name is all there is to go by.
	infos, _ := eks.DescribeAll(ctx, names, func() {}) // A cluster that cannot be described is no match.
	if i := slices.IndexFunc(infos, e.serves); i >= 0 {
		return infos[i], true
	}
	return eksapi.Info{}, false
}

// expectedName is what the server wants tokens signed for, or "" if that is not known.
func (e *exam) expectedName() string {
	if listed, err := e.listing(); err == nil && !listed.elsewhere {
		return cmp.Or(listed.OutpostClusterID, listed.Name)
	}
	if e.signing.byID {
		return ""
	}
	return e.arn.Name
}

// clusterRegion is the region that the cluster is known to be in, or "". It is never a guess.
func (e *exam) clusterRegion() string {
	if region := e.statedRegion(); region != "" {
		return region
	}
	listed, _ := e.listing()
	return listed.region
}
