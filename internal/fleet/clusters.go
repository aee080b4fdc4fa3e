package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
)

// place is one account's clusters in one region.
type place struct {
	// listers could list the clusters, and IAM did not let the others. Signing in to a cluster takes no IAM permission.
	listers, others []*member
	listed          map[string]bool
}

func (at location) destination() awscall.Destination {
	return awscall.Destination{Endpoint: "EKS in " + at.region, Account: "account " + at.account}
}

func (m *member) eksIn(region string) *eksapi.EKS {
	config := m.config
	config.Region = region
	return eksapi.NewEKS(config)
}

// listClusters returns the places in which EKS answered any of the members.
func (s *survey) listClusters(ctx context.Context, members []*member) map[location]*place {
	type listing struct {
		location
		member *member
		names  []string
	}
	var listings []*listing
	for _, m := range members {
		regions := s.Regions
		if len(regions) == 0 {
			regions = []string{m.config.Region}
		}
		for _, region := range regions {
			listings = append(listings, &listing{location: location{m.account, region}, member: m})
		}
	}
	errs := each(ctx, s, "Listing clusters", listings, (*listing).destination, func(ctx context.Context, l *listing) (err error) {
		l.names, err = l.member.eksIn(l.region).List(ctx)
		return err
	})
	places := map[location]*place{}
	for i, l := range listings {
		p := cmp.Or(places[l.location], &place{listed: map[string]bool{}})
		if errs[i] == nil {
			p.listers, places[l.location] = append(p.listers, l.member), p
		} else if errors.Is(errs[i], eksapi.ErrDenied) {
			p.others, places[l.location] = append(p.others, l.member), p
		}
		for _, name := range l.names {
			p.listed[name] = true
		}
	}
	denied, disabled := map[*member][]string{}, map[location]bool{}
	for i, l := range listings {
		switch err := errs[i]; {
		case err == nil:
		case awscall.Code(err) == "UnrecognizedClientException" && places[l.location] == nil: // The keys have just been accepted or issued elsewhere.
			if !disabled[l.location] {
				s.skip("account "+l.account, "it has not enabled the region "+l.region)
			}
			disabled[l.location] = true
		case errors.Is(err, eksapi.ErrDenied):
			denied[l.member] = append(denied[l.member], l.region)
		default:
			s.failures.add(l.member.String(), err)
		}
	}
	s.skipDenied(members, denied)
	return places
}

// skipDenied reports the members that may not list clusters. denied has the regions in which each may not.
func (s *survey) skipDenied(members []*member, denied map[*member][]string) {
	byRegions := map[string][]*member{}
	for _, m := range members {
		if regions := strings.Join(denied[m], ", "); regions != "" {
			byRegions[regions] = append(byRegions[regions], m)
		}
	}
	for _, regions := range slices.Sorted(maps.Keys(byRegions)) {
		for _, subject := range describeMembers(byRegions[regions]) {
			s.skip(subject, "it may not list clusters in "+regions+", so it gets only those that another found")
		}
	}
}

// describeClusters looks up each cluster that was listed, and each that the kubeconfig has for one of the places.
func (s *survey) describeClusters(ctx context.Context, places map[location]*place) {
	type lookup struct {
		clusterID
		info eksapi.Info
	}
	clusters := map[clusterID]bool{}
	for at, p := range places {
		for name := range p.listed {
			clusters[clusterID{at, name}] = true
		}
	}
	for record := range s.known {
		// A cluster entry may serve only another session or profile. It is no concern of identities that may not even list.
		if cluster := clusterOf(record.Origin); places[cluster.location] != nil && s.covers(record.Origin, s.searched) &&
			(record.Profile+record.SSOSession != "" || len(places[cluster.location].listers) > 0) {
			clusters[cluster] = true
		}
	}
	var lookups []*lookup
	for _, cluster := range slices.SortedFunc(maps.Keys(clusters), func(a, b clusterID) int {
		return cmp.Or(cmp.Compare(a.account, b.account), cmp.Compare(a.region, b.region), cmp.Compare(a.name, b.name))
	}) {
		lookups = append(lookups, &lookup{clusterID: cluster})
	}
	errs := each(ctx, s, "Looking up clusters", lookups, (*lookup).destination, func(ctx context.Context, l *lookup) (err error) {
		for _, m := range places[l.location].members() {
			if l.info, err = m.eksIn(l.region).Describe(ctx, l.name); !errors.Is(err, eksapi.ErrDenied) {
				break
			}
		}
		return err
	})
	for i, l := range lookups {
		p, subject := places[l.location], fmt.Sprintf("cluster %s in %s of %s", l.name, l.region, l.account)
		switch err := errs[i]; {
		case errors.Is(err, eksapi.ErrNotFound):
			s.deleted[l.clusterID] = true
		case errors.Is(err, eksapi.ErrDenied) && !p.listed[l.name]:
			s.skip(subject, "no identity may ask whether it still exists, so its contexts stay")
		case err != nil:
			s.failures.add(subject, err)
		case l.info.CheckUsable() != nil:
			s.skip(subject, l.info.CheckUsable().Error())
		default:
			for _, m := range p.members() {
				s.found = append(s.found, access{m, l.info})
			}
		}
	}
}

func (p *place) members() []*member { return slices.Concat(p.listers, p.others) }
