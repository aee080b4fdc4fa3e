package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// findClusters returns the clusters to write. Under --all it reports those that it skips, and
// incomplete says that one was skipped for a failure rather than for its own state.
func (u *updateCommand) findClusters(cmd *cobra.Command) (found []eksapi.Info, incomplete bool, err error) {
	ctx := cmd.Context()
	ref, _ := awsname.ParseClusterRef(u.name)
	config, err := awscreds.LoadConfig(ctx, awscreds.Options{
		Identity: u.lookup, Region: cmp.Or(u.region, ref.Region), Rules: awscreds.CLIRules,
		Stdin: promptInput(cmd), Stderr: cmd.ErrOrStderr(),
	})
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
	return []eksapi.Info{info}, checkUsable(info)
}

// checkUsable takes the clusters that the AWS CLI takes.
func checkUsable(info eksapi.Info) error {
	if err := info.Reachable(); err != nil {
		return err
	}
	if !info.Running() {
		return problem.New(fmt.Sprintf("cluster %q has the status %s", info.Name, info.Status), "only an ACTIVE or UPDATING cluster can be added")
	}
	if ref, _ := awsname.ParseClusterRef(info.ARN); ref.ARN == "" {
		return problem.New(fmt.Sprintf("the answer for cluster %q has no valid ARN", info.Name), "check --endpoint-url, AWS_ENDPOINT_URL and any proxy")
	}
	return nil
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

	step, finish := showProgress(cmd, len(names))
	infos, failures := eks.DescribeAll(cmd.Context(), names, step)
	finish()
	if err := cmd.Context().Err(); err != nil {
		return nil, false, err
	}

	for i, name := range names {
		// A cluster that went since the listing is not a failure.
		incomplete = incomplete || failures[i] != nil && !errors.Is(failures[i], eksapi.ErrNotFound)
		if reason := cmp.Or(failures[i], checkUsable(infos[i])); reason != nil {
			cmd.PrintErrf("warning: skipped %s: %s\n", name, problem.Text(reason))
		} else {
			found = append(found, infos[i])
		}
	}
	return found, incomplete, nil
}

// showProgress keeps a count on one line of a terminal, and prints nothing anywhere else.
func showProgress(cmd *cobra.Command, total int) (step, finish func()) {
	if !isTerminal(cmd.ErrOrStderr()) {
		return func() {}, func() {}
	}
	var mu sync.Mutex
	done, width := 0, 0
	step = func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		line := fmt.Sprintf("Looked up %d of %d clusters", done, total)
		width = len(line)
		cmd.PrintErr("\r", line)
	}
	return step, func() { cmd.PrintErrf("\r%*s\r", width, "") }
}
