package sso

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/sso/types"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
)

// pageSize is the largest that the portal takes.
const pageSize = 100

// Accounts returns the name of each account that the login may use, by its ID. The portal's pages can shift while
// they are read, so an account that is missing here may still be assigned.
func (p Portal) Accounts(ctx context.Context) (map[string]string, error) {
	accounts, err := list(ctx, p, "listing the accounts of "+p.String(), func(client *sso.Client, token string) ([]types.AccountInfo, error) {
		pages := sso.NewListAccountsPaginator(client, &sso.ListAccountsInput{AccessToken: &token, MaxResults: aws.Int32(pageSize)})
		return awscall.AllPages(ctx, pages, func(page *sso.ListAccountsOutput) ([]types.AccountInfo, *string) {
			return page.AccountList, page.NextToken
		})
	})
	names := map[string]string{}
	for _, account := range accounts {
		names[aws.ToString(account.AccountId)] = aws.ToString(account.AccountName)
	}
	return names, err
}

// Roles returns the names of the login's roles in an account, sorted. As with Accounts, one may be missing.
func (p Portal) Roles(ctx context.Context, account string) (names []string, err error) {
	roles, err := list(ctx, p, "listing roles", func(client *sso.Client, token string) ([]types.RoleInfo, error) {
		input := &sso.ListAccountRolesInput{AccessToken: &token, AccountId: &account, MaxResults: aws.Int32(pageSize)}
		return awscall.AllPages(ctx, sso.NewListAccountRolesPaginator(client, input), func(page *sso.ListAccountRolesOutput) ([]types.RoleInfo, *string) {
			return page.RoleList, page.NextToken
		})
	})
	for _, role := range roles {
		names = append(names, aws.ToString(role.RoleName))
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), err
}

// IsAssigned asks the portal about one role. Unlike a listing, its "no" is proof.
func (p Portal) IsAssigned(ctx context.Context, account, role string) (bool, error) {
	token, err := p.OwnToken(ctx)
	if err != nil {
		return false, err
	}
	if _, err = p.RoleCredentials(ctx, token, account, role); awscall.Code(err) == "ForbiddenException" {
		return false, nil
	}
	return err == nil, err
}

func list[T any](ctx context.Context, p Portal, doing string, read func(client *sso.Client, token string) ([]T, error)) ([]T, error) {
	token, err := p.OwnToken(ctx)
	if err != nil {
		return nil, err
	}
	client, err := p.portalClient(ctx)
	if err != nil {
		return nil, err
	}
	items, err := withNewestToken(p, token, func(token string) ([]T, error) { return read(client, token) })
	return items, p.explain(err, doing, checkSettings)
}
