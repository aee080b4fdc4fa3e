package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// access is a cluster with an identity in its account.
type access struct {
	*member
	cluster eksapi.Info
}

type (
	location    struct{ account, region string }
	accountRole struct{ account, name string }
	clusterID   struct {
		location
		name string
	}
)

func clusterOf(origin synced.Origin) clusterID {
	cluster := origin.Cluster()
	return clusterID{location{cluster.Account, cluster.Region}, cluster.Name}
}

// survey asks AWS what the request reaches. It goes on past every failure.
type survey struct {
	Request
	Console
	// known has what the kubeconfig held from sync before the survey began.
	known map[synced.Record]bool

	// members are the identities that were asked for. startURL is their portal, if they are SSO roles.
	members  []*member
	startURL string
	// searched has the regions in which any identity looks.
	searched []string
	// found is in the order of account, region, cluster and identity.
	found []access
	proof
	// skipped says what was left out for a reason that is no failure.
	skipped  []string
	failures failures
}

// run fails only if the survey cannot begin, or is cancelled.
func (s *survey) run(ctx context.Context) (err error) {
	ctx = awscall.WithPace(ctx)
	s.proof = proof{deleted: map[clusterID]bool{}, assigned: map[accountRole]bool{}, excludedProfiles: map[string]string{}}
	s.Regions = slices.Clone(s.Regions)
	if s.SSOSession != "" {
		err = s.findRoles(ctx)
	} else {
		err = s.findProfiles()
	}
	if err != nil {
		return err
	}
	s.searched = slices.Clone(s.Regions)
	s.describeClusters(ctx, s.listClusters(ctx, s.signInAll(ctx)))
	return ctx.Err()
}

// each is awscall.Each for one phase of the survey.
func each[T any](ctx context.Context, s *survey, phase string, items []T, to func(T) awscall.Destination, call func(context.Context, T) error) []error {
	if len(items) > 0 {
		s.Progress(phase, 0, len(items))
	}
	return awscall.Each(ctx, items, to, call, func(done, total int) { s.Progress(phase, done, total) })
}

// failures gathers errors, so that one that many meet is reported once.
type failures struct {
	distinct []error
	// subjects has all that met each error, by its text.
	subjects map[string][]string
}

// add records that subject, which may be "", met err.
func (f *failures) add(subject string, err error) {
	if problem.CauseOf(err) == problem.SSOLoginEnded { // Its outer layers name the profile or the role that met it.
		subject, err = "", problem.WithHint(innermost(err), "%s", problem.Hint(err))
	}
	if f.subjects == nil {
		f.subjects = map[string][]string{}
	}
	subjects, isKnown := f.subjects[err.Error()]
	if !isKnown {
		f.distinct = append(f.distinct, err)
	}
	if !strings.Contains(err.Error(), subject) && !slices.Contains(subjects, subject) {
		subjects = append(subjects, subject)
	}
	f.subjects[err.Error()] = subjects
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// all returns each error, after the first few that met it.
func (f *failures) all() (all []error) {
	const mostNamed = 3
	for _, err := range f.distinct {
		switch subjects := f.subjects[err.Error()]; {
		case len(subjects) > mostNamed:
			err = fmt.Errorf("%s and %d more: %w", subjects[0], len(subjects)-1, err)
		case len(subjects) > 0:
			err = fmt.Errorf("%s: %w", strings.Join(subjects, ", "), err)
		}
		all = append(all, err)
	}
	return all
}
