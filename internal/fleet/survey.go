package fleet

import (
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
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
	// env makes the AWS files those of the request, whatever this shell's variables say.
	env map[string]string
	// known has what the kubeconfig held from sync before the survey began.
	known map[synced.Record]bool

	// members are the identities that were asked for. startURL is their portal, if they are SSO roles.
	members  []*member
	startURL string
	// caBundle is a file of CAs that those roles need in order to reach AWS, and would not find in another shell.
	caBundle string
	// searched has the regions in which any identity looks.
	searched []string
	// found is in the order of account, region, cluster and identity.
	found []access
	proof
	// skipped says what was left out for a reason that is no failure.
	skipped  []synced.Skip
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
