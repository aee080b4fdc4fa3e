// Package fleet finds the clusters that the roles of an SSO session, or a set of profiles, can reach.
//
// A survey goes on past every failure, and keeps apart what AWS said is not there and what it did not say.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// concurrentCalls is higher than for one region's clusters, since AWS throttles each account and region by itself.
const concurrentCalls = 20

// Request says where to look. It has one of SSOSession and Profiles.
type Request struct {
	SSOSession string
	// Profiles are names, in which * stands for any text.
	Profiles []string
	// Regions defaults to each identity's own. Accounts and Roles default to all.
	Regions, Accounts, Roles []string
	// Stdin and Stderr are as in awscreds.Options. Stderr and Progress are used concurrently.
	Stdin    io.Reader
	Stderr   io.Writer
	Progress func(doing string, done, total int)
}

// Access is a cluster with an identity in its account.
type Access struct {
	Identity
	Cluster eksapi.Info
}

// Failure is an error, and everything that met it.
type Failure struct {
	Subjects []string
	Err      error
}

// Survey is what AWS answered.
type Survey struct {
	Request
	// Found is in the order of account, region, cluster and identity.
	Found []Access
	// Skipped says what was left out for a reason that is no failure.
	Skipped  []string
	Failures []Failure

	// places has the accounts and regions that some identity listed in full.
	places map[location]*place
	// assigned has the session's roles. It is nil unless the portal listed them all.
	assigned map[accountRole]bool
	regions  map[string]bool
}

type (
	location    struct{ account, region string }
	accountRole struct{ account, role string }
)

// place is one account's clusters in one region.
type place struct {
	// members have the identities that could list first.
	members []*member
	clients []*eksapi.EKS
	names   map[string]bool
}

// Find makes a survey. It fails only if it cannot begin, or is cancelled.
func Find(ctx context.Context, request Request) (*Survey, error) {
	request.Regions = slices.Compact(slices.Sorted(slices.Values(request.Regions)))
	s := &Survey{Request: request, places: map[location]*place{}, regions: map[string]bool{}}
	for _, region := range s.Regions {
		s.regions[region] = true
	}
	var ids []Identity
	var err error
	if s.SSOSession != "" {
		ids, err = s.ssoIdentities(ctx)
	} else {
		ids, err = s.profileIdentities()
	}
	if err != nil {
		return nil, err
	}
	run, stop := awscall.NewRun(ctx)
	defer stop()
	s.listClusters(run, s.signInAll(run, ids))
	s.describeClusters(run)
	return s, ctx.Err()
}

// IsGone reports whether the survey covered a cluster and an identity, and AWS said that one of the two is no more.
// With the zero identity, it asks about the cluster alone.
func (s *Survey) IsGone(clusterARN string, id identity.Identity) bool {
	cluster, _ := awsname.ParseClusterRef(clusterARN)
	if id.Profile+id.SSOSession != "" && !s.Covers(id) || !s.regions[cluster.Region] || !allows(s.Accounts, cluster.Account) {
		return false
	}
	if id.SSOSession != "" && s.assigned != nil && !s.assigned[accountRole{cluster.Account, id.SSORole}] {
		return true
	}
	listed := s.places[location{cluster.Account, cluster.Region}]
	return listed != nil && !listed.names[cluster.Name]
}

// fail records a failure. One that many meet, such as an ended login, is kept once.
func (s *Survey) fail(subject string, err error) {
	if errors.Is(err, sso.ErrEnded) {
		err = problem.WithHint(innermost(err), "%s", problem.Hint(err)) // without the name of the profile that met it
	}
	i := slices.IndexFunc(s.Failures, func(f Failure) bool { return f.Err.Error() == err.Error() })
	if i < 0 {
		i, s.Failures = len(s.Failures), append(s.Failures, Failure{Err: err})
	}
	if !strings.Contains(err.Error(), subject) && !slices.Contains(s.Failures[i].Subjects, subject) {
		s.Failures[i].Subjects = append(s.Failures[i].Subjects, subject)
	}
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// each makes a call for every item, several at a time, and returns their errors in the items' order.
func each[T any](s *Survey, run awscall.Run, doing string, items []T, call func(context.Context, T) error) []error {
	failures := make([]error, len(items))
	var done atomic.Int64
	var group errgroup.Group
	group.SetLimit(concurrentCalls)
	for i, item := range items {
		group.Go(func() error {
			failures[i] = run.Do(func(ctx context.Context) error { return call(ctx, item) })
			if doing != "" {
				s.Progress(doing, int(done.Add(1)), len(items))
			}
			return nil
		})
	}
	_ = group.Wait() // Each failure is in failures.
	return failures
}

// signInAll returns the identities that have credentials, in the accounts that were asked for.
func (s *Survey) signInAll(run awscall.Run, ids []Identity) (signedIn []*member) {
	members := make([]*member, len(ids))
	for i, id := range ids {
		members[i] = &member{Identity: id}
	}
	doing := "Getting credentials"
	if s.SSOSession == "" {
		doing = "" // Progress would write over a profile's prompt for an MFA code.
	}
	failures := each(s, run, doing, members, s.signIn)
	for i, m := range members {
		switch err := failures[i]; {
		case errors.Is(err, awscreds.ErrNoCredentials) && m.Profile != "" && !slices.Contains(s.Profiles, m.Profile):
			s.Skipped = append(s.Skipped, m.String()+": it has no credentials") // A * also matches a profile that only holds settings.
		case err != nil:
			s.fail(m.String(), err)
		case allows(s.Accounts, m.Account):
			signedIn = append(signedIn, m)
		}
	}
	return signedIn
}

func (s *Survey) listClusters(run awscall.Run, members []*member) {
	type listing struct {
		location
		member *member
		client *eksapi.EKS
		names  []string
	}
	var listings []*listing
	for _, m := range members {
		for _, region := range m.regions {
			config := m.config
			config.Region, s.regions[region] = region, true
			listings = append(listings, &listing{location: location{m.Account, region}, member: m, client: eksapi.NewEKS(config)})
		}
	}
	failures := each(s, run, "Listing clusters", listings, func(ctx context.Context, l *listing) (err error) {
		l.names, err = l.client.List(ctx)
		return err
	})
	for i, l := range listings {
		if failures[i] != nil {
			continue
		}
		if s.places[l.location] == nil {
			s.places[l.location] = &place{names: map[string]bool{}}
		}
		p := s.places[l.location]
		p.members, p.clients = append(p.members, l.member), append(p.clients, l.client)
		for _, name := range l.names {
			p.names[name] = true
		}
	}
	for i, l := range listings {
		switch err, p := failures[i], s.places[l.location]; {
		case err == nil:
		case !errors.Is(err, eksapi.ErrDenied):
			s.fail(l.member.String(), err)
		case p == nil || len(p.names) == 0:
			s.Skipped = append(s.Skipped, fmt.Sprintf("%s: it may not list clusters in %s", l.member, l.region))
		default: // Signing in to a cluster takes no IAM permission.
			p.members, p.clients = append(p.members, l.member), append(p.clients, l.client)
			s.Skipped = append(s.Skipped, fmt.Sprintf("%s: it may not list clusters in %s, so it gets those that another found", l.member, l.region))
		}
	}
}

func (s *Survey) describeClusters(run awscall.Run) {
	type lookup struct {
		location
		name string
		info eksapi.Info
	}
	var lookups []*lookup
	for _, at := range slices.SortedFunc(maps.Keys(s.places), func(a, b location) int {
		return cmp.Or(cmp.Compare(a.account, b.account), cmp.Compare(a.region, b.region))
	}) {
		for _, name := range slices.Sorted(maps.Keys(s.places[at].names)) {
			lookups = append(lookups, &lookup{location: at, name: name})
		}
	}
	failures := each(s, run, "Looking up clusters", lookups, func(ctx context.Context, l *lookup) (err error) {
		for _, client := range s.places[l.location].clients {
			if l.info, err = client.Describe(ctx, l.name); !errors.Is(err, eksapi.ErrDenied) {
				break
			}
		}
		return err
	})
	for i, l := range lookups {
		p, subject := s.places[l.location], fmt.Sprintf("cluster %s in %s of %s", l.name, l.region, l.account)
		switch err := failures[i]; {
		case errors.Is(err, eksapi.ErrNotFound): // It went since the listing.
			delete(p.names, l.name)
		case err != nil:
			s.fail(subject, err)
		case l.info.CheckUsable() != nil:
			s.Skipped = append(s.Skipped, subject+": "+l.info.CheckUsable().Error())
		default:
			for _, m := range p.members {
				s.Found = append(s.Found, Access{m.Identity, l.info})
			}
		}
	}
}
