package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// findClusters looks up the clusters to write, once. Of a region's clusters it warns of those that it skips, and
// incomplete says that one was skipped for a failure and not for its own state.
func (u *updating) findClusters(ctx context.Context) (found []eksapi.Info, incomplete bool, err error) {
	asked, _ := awsname.ParseClusterRef(u.Name)
	expected := u.expectedARN(asked)
	signer := u.lookupSignerFor(expected)
	eks, region, err := u.client(ctx, u.loginFor(expected), signer, cmp.Or(u.Region, asked.Region))
	if err != nil {
		return nil, false, err
	}
	if u.Name == "" {
		found, incomplete, err = u.findAll(ctx, eks, region, signer)
	} else {
		found, err = u.findOne(ctx, eks, asked, signer)
	}
	if (errors.Is(err, eksapi.ErrDenied) || errors.Is(err, eksapi.ErrNotFound)) && u.Login.RoleARN != "" && u.LookupRoleARN == "" {
		err = problem.WithHint(err, "--role-arn is only for signing in; to look the cluster up as that role, give it as --assume-role-arn too")
	}
	return found, incomplete, err
}

// expectedARN returns the ARN of the entry that the look-up is likely to be for, or "" for a new one. A name does not
// tell the account, so this goes by the entries that fit the name and the region, and prefers one with the same profile.
func (u *updating) expectedARN(asked awsname.ClusterRef) (arn string) {
	if asked.ARN != "" {
		return asked.ARN
	}
	for _, name := range slices.Concat(u.list.Names(kubeconfig.Contexts), u.list.Names(kubeconfig.Users)) {
		switch ref, _ := awsname.ParseClusterRef(name); {
		case ref.ARN == "", asked.Name != "" && ref.Name != asked.Name, u.Region != "" && ref.Region != u.Region:
		case u.Login.SSOAccount != "" && u.LookupRoleARN == "" && ref.Account != u.Login.SSOAccount:
		case !u.differencesFrom(authenticator.ReadBlock(u.replacedBlock(name))).Has(authenticator.Credentials):
			return name
		default:
			arn = cmp.Or(arn, name)
		}
	}
	return arn
}

// checkFoundBy refuses a cluster whose own entry would pick other credentials than those that found it.
func (u *updating) checkFoundBy(signer identity.Signer, info eksapi.Info) error {
	used, own := u.originOf(signer), u.originOf(u.lookupSignerFor(info.ARN))
	if used == own {
		return nil
	}
	return problem.WithHint(fmt.Errorf("%s was found with %s, but its entry would sign with %s", info.ARN, used, own),
		"give the ARN of the cluster that you mean as --name, or name a --profile that has one source of credentials")
}

func (u *updating) client(ctx context.Context, entry authenticator.Login, signer identity.Signer, region string) (*eksapi.EKS, string, error) {
	options := u.AWS
	options.Identity, options.Rules, options.Env, options.Region = u.lookupIdentity(entry.Identity), signer.Rules, signer.Env(), region
	options.FallbackSessionName, options.CacheProcess, options.AutoLogin = lookupSessionName, u.Login.Cache, u.Login.AutoLogin
	options.NoCache = entry.NoCache
	config, err := awscreds.LoadConfig(ctx, options)
	if problem.CauseOf(err) == problem.NoRegion {
		return nil, "", problem.WithHint(err, "pass --region, or set AWS_REGION or the profile's region")
	} else if err != nil {
		return nil, "", err
	}
	if u.EndpointURL != "" {
		// Without its sources, no endpoint from the environment or the profile can win over the flag.
		config.BaseEndpoint, config.ConfigSources = &u.EndpointURL, nil
	}
	return eksapi.NewEKS(config), config.Region, nil
}

func (u *updating) findOne(ctx context.Context, eks *eksapi.EKS, asked awsname.ClusterRef, signer identity.Signer) ([]eksapi.Info, error) {
	info, err := eks.Describe(ctx, asked.Name)
	if err != nil {
		return nil, err
	}
	if asked.ARN != "" && asked.ARN != info.ARN {
		return nil, problem.WithHint(fmt.Errorf("these credentials find %s, not %s", info.ARN, asked.ARN),
			"use a --profile or an --assume-role-arn in account %s", asked.Account)
	}
	return []eksapi.Info{info}, cmp.Or(info.CheckUsable(), u.checkFoundBy(signer, info))
}

func (u *updating) findAll(ctx context.Context, eks *eksapi.EKS, region string, signer identity.Signer) (found []eksapi.Info, incomplete bool, err error) {
	names, err := eks.List(ctx)
	if err != nil {
		return nil, false, err
	}
	if len(names) == 0 {
		u.Warn(fmt.Sprintf("these credentials find no cluster in %s, so nothing was written", region))
	}
	slices.Sort(names)
	names = slices.Compact(names)

	var done atomic.Int64
	infos, failures := eks.DescribeAll(ctx, names, func() { u.Progress(int(done.Add(1)), len(names)) })
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	var denied []string
	var denial error
	for i, name := range names {
		failure, unusable := failures[i], infos[i].CheckUsable()
		if failure == nil && unusable == nil {
			failure = u.checkFoundBy(signer, infos[i])
		}
		// A cluster that went since the listing is not a failure.
		incomplete = incomplete || failure != nil && !errors.Is(failure, eksapi.ErrNotFound)
		switch reason := cmp.Or(failure, unusable); {
		case errors.Is(reason, eksapi.ErrDenied):
			denied, denial = append(denied, name), cmp.Or(denial, reason)
		case reason != nil:
			u.Warn(fmt.Sprintf("skipped %s: %s", name, problem.Text(reason)))
		default:
			found = append(found, infos[i])
		}
	}
	if denial != nil {
		u.Warn(fmt.Sprintf("skipped %s: %s", problem.List(denied, 12), problem.Text(denial)))
	}
	return found, incomplete, nil
}
