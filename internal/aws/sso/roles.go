package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/sso/types"
	"golang.org/x/sync/errgroup"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	// pageSize is the largest that the portal takes.
	pageSize = 100
	// concurrentLists is low because the portal throttles sooner than most of AWS.
	concurrentLists = 10
)

// Role is a role that a login may use.
type Role struct {
	Account, AccountName, Name string
}

// Roles lists the login's roles in the accounts with the given IDs, or in all of its accounts if none is given. They
// are sorted by account and name. An account that fails gives a failure and no roles; an ended login gives one failure.
func (p Portal) Roles(ctx context.Context, accounts []string) (roles []Role, failures []error) {
	token, err := p.Token(ctx)
	if err != nil {
		return nil, []error{err}
	}
	client, err := p.portalClient(ctx)
	if err != nil {
		return nil, []error{err}
	}
	names, err := accountNames(ctx, client, token)
	if err != nil {
		return nil, []error{p.explain(err, "listing the accounts of "+p.String(), checkSettings)}
	}
	if len(accounts) == 0 {
		accounts = slices.Collect(maps.Keys(names))
	}
	accounts = slices.Compact(slices.Sorted(slices.Values(accounts)))

	run, stop := awscall.NewRun(ctx)
	defer stop()
	found, failures := make([][]Role, len(accounts)), make([]error, len(accounts))
	var calls errgroup.Group
	calls.SetLimit(concurrentLists)
	for i, account := range accounts {
		name, assigned := names[account]
		if !assigned {
			failures[i] = problem.New(fmt.Sprintf("%s has no account %q", p, account), "give the ID of an account that "+p.StartURL+" shows")
			continue
		}
		calls.Go(func() error {
			failures[i] = p.explain(run.Do(func(ctx context.Context) (err error) {
				found[i], err = accountRoles(ctx, client, token, account, name)
				return err
			}), "listing the roles in account "+account, checkSettings)
			return nil
		})
	}
	_ = calls.Wait() // Each keeps its own failure.
	if i := slices.IndexFunc(failures, func(err error) bool { return errors.Is(err, ErrEnded) }); i >= 0 {
		return nil, failures[i : i+1]
	}
	return slices.Concat(found...), slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// accountNames returns the name of each account, by its ID.
func accountNames(ctx context.Context, client *sso.Client, token string) (map[string]string, error) {
	pages := sso.NewListAccountsPaginator(client, &sso.ListAccountsInput{AccessToken: &token, MaxResults: aws.Int32(pageSize)})
	accounts, err := awscall.AllPages(ctx, pages, func(page *sso.ListAccountsOutput) ([]types.AccountInfo, *string) {
		return page.AccountList, page.NextToken
	})
	names := map[string]string{}
	for _, account := range accounts {
		names[aws.ToString(account.AccountId)] = aws.ToString(account.AccountName)
	}
	return names, err
}

func accountRoles(ctx context.Context, client *sso.Client, token, account, accountName string) ([]Role, error) {
	pages := sso.NewListAccountRolesPaginator(client, &sso.ListAccountRolesInput{AccessToken: &token, AccountId: &account, MaxResults: aws.Int32(pageSize)})
	listed, err := awscall.AllPages(ctx, pages, func(page *sso.ListAccountRolesOutput) ([]types.RoleInfo, *string) {
		return page.RoleList, page.NextToken
	})
	var roles []Role
	for _, role := range listed {
		roles = append(roles, Role{Account: account, AccountName: accountName, Name: aws.ToString(role.RoleName)})
	}
	slices.SortFunc(roles, func(a, b Role) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(roles), err
}
