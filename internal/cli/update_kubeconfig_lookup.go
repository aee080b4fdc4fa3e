package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// findClusters returns the clusters to write. Under --all it reports those that it skips, and
// incomplete says that one was skipped for a failure rather than for its own state.
//
// A cluster is looked up by the rules of its own entry, but which entry that is shows only in the answer, which has the
// account. So each way of signing that the file suggests is tried, and counts for the clusters whose entries use it.
func (u *updateCommand) findClusters(cmd *cobra.Command) (found []eksapi.Info, incomplete bool, err error) {
	ctx := cmd.Context()
	ways := u.waysToLookUp(ctx)
	if len(ways) == 1 {
		return u.lookUp(cmd, ways[0])
	}
	var failures []error
	var strays []eksapi.Info
	for _, way := range ways {
		infos, gaps, err := u.lookUp(cmd, way)
		if incomplete = incomplete || gaps; err != nil {
			failures = append(failures, err)
			continue
		}
		for _, info := range infos {
			if u.describeSigner(ctx, u.wayFor(ctx, info.ARN)) == u.describeSigner(ctx, way) {
				found = append(found, info)
			} else {
				strays = append(strays, info)
			}
		}
		if !u.all && len(found) > 0 {
			return found, false, nil
		}
	}
	for _, stray := range strays {
		if !slices.ContainsFunc(found, func(info eksapi.Info) bool { return info.ARN == stray.ARN }) {
			failures = append(failures, problem.WithHint(
				fmt.Errorf("the entry for %s would sign with %s, which did not find that cluster", stray.ARN, u.describeSigner(ctx, u.wayFor(ctx, stray.ARN))),
				"name a --profile that has one source of credentials"))
		}
	}
	if len(found) == 0 || ctx.Err() != nil {
		return nil, incomplete, cmp.Or(append([]error{ctx.Err()}, failures...)...)
	}
	for _, failure := range failures {
		cmd.PrintErrln("warning:", problem.Text(failure))
	}
	return found, incomplete || len(failures) > 0, nil
}

// waysToLookUp returns a way for each signer that the entries to be written may have. That of a new entry comes last.
func (u *updateCommand) waysToLookUp(ctx context.Context) (ways []lookupWay) {
	asked, _ := awsname.ParseClusterRef(u.name)
	region := cmp.Or(u.region, asked.Region)
	arns := slices.DeleteFunc(slices.Concat(u.list.Names(kubeconfig.Contexts), u.list.Names(kubeconfig.Users)), func(name string) bool {
		ref, _ := awsname.ParseClusterRef(name)
		return asked.ARN != "" || ref.ARN == "" || !u.all && ref.Name != asked.Name || region != "" && ref.Region != region
	})
	for _, arn := range append(arns, asked.ARN) {
		way := u.wayFor(ctx, arn)
		if !slices.ContainsFunc(ways, func(other lookupWay) bool {
			return other == way || u.describeSigner(ctx, other) == u.describeSigner(ctx, way)
		}) {
			ways = append(ways, way)
		}
	}
	return ways
}

func (u *updateCommand) lookUp(cmd *cobra.Command, way lookupWay) (found []eksapi.Info, incomplete bool, err error) {
	ctx := cmd.Context()
	ref, _ := awsname.ParseClusterRef(u.name)
	options := u.options(way)
	options.Region, options.Stdin, options.Stderr = cmp.Or(u.region, ref.Region), promptInput(cmd), cmd.ErrOrStderr()
	config, err := awscreds.LoadConfig(ctx, options)
	if errors.Is(err, awscreds.ErrNoRegion) {
		return nil, false, problem.WithHint(err, "pass --region, or set AWS_REGION or the profile's region")
	} else if err != nil {
		return nil, false, err
	}
	if u.endpointURL != "" {
		// Without its sources, no endpoint from the environment or the profile can win over the flag.
		config.BaseEndpoint, config.ConfigSources = &u.endpointURL, nil
	}
	eks := eksapi.NewEKS(config)
	if u.all {
		found, incomplete, err = findAll(cmd, eks, config.Region)
	} else {
		found, err = findOne(ctx, eks, ref)
	}
	if (errors.Is(err, eksapi.ErrDenied) || errors.Is(err, eksapi.ErrNotFound)) && u.login.RoleARN != "" && u.lookup.RoleARN == "" {
		err = problem.WithHint(err, "--role-arn is only for signing in; to look the cluster up as that role, give it as --assume-role-arn too")
	}
	return found, incomplete, err
}

func findOne(ctx context.Context, eks *eksapi.EKS, ref awsname.ClusterRef) ([]eksapi.Info, error) {
	info, err := eks.Describe(ctx, ref.Name)
	if err != nil {
		return nil, err
	}
	if ref.ARN != "" && ref.ARN != info.ARN {
		return nil, problem.WithHint(fmt.Errorf("these credentials find %s, not %s", info.ARN, ref.ARN),
			"use a --profile or an --assume-role-arn in account %s", ref.Account)
	}
	return []eksapi.Info{info}, fleet.CheckUsable(info)
}

func findAll(cmd *cobra.Command, eks *eksapi.EKS, region string) (found []eksapi.Info, incomplete bool, err error) {
	names, err := eks.List(cmd.Context())
	if err != nil {
		return nil, false, err
	}
	if len(names) == 0 {
		cmd.PrintErrf("warning: these credentials find no cluster in %s, so nothing was written\n", region)
	}
	slices.Sort(names)
	names = slices.Compact(names)

	status := newStatusLine(cmd)
	var done atomic.Int64
	infos, failures := eks.DescribeAll(cmd.Context(), names, func() {
		status.show("Looked up %d of %d clusters", done.Add(1), len(names))
	})
	status.clear()
	if err := cmd.Context().Err(); err != nil {
		return nil, false, err
	}

	for i, name := range names {
		// A cluster that went since the listing is not a failure.
		incomplete = incomplete || failures[i] != nil && !errors.Is(failures[i], eksapi.ErrNotFound)
		if reason := cmp.Or(failures[i], fleet.CheckUsable(infos[i])); reason != nil {
			cmd.PrintErrf("warning: skipped %s: %s\n", name, problem.Text(reason))
		} else {
			found = append(found, infos[i])
		}
	}
	return found, incomplete, nil
}
