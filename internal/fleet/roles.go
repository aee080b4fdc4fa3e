package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const regionHint = "pass --region, once for each region that has clusters"

// findRoles makes a member of each role of the SSO session that the request wants.
func (s *survey) findRoles(ctx context.Context) error {
	session := s.signing(identity.Identity{SSOSession: s.SSOSession}, "")
	portal, err := awscreds.SSOPortal(session)
	if err != nil {
		return err
	}
	s.caBundle = awscreds.ProfileCABundle(session)
	if len(s.Regions) == 0 {
		config, err := portal.Config(ctx)
		if err != nil || config.Region == "" {
			return cmp.Or(err, problem.WithCause(problem.New("no AWS region is set", regionHint), problem.NoRegion))
		}
		s.Regions = []string{config.Region}
	}
	s.startURL = sso.NormalStartURL(portal.StartURL)
	s.Progress("Listing accounts", 0, 0)
	accountNames, err := portal.Accounts(ctx)
	if err != nil {
		return err
	}
	unanswered := s.listRoles(ctx, portal, accountNames)
	s.askAboutUnlistedRoles(ctx, portal, unanswered)

	var names []string
	for _, role := range slices.SortedFunc(maps.Keys(s.assigned), compareRoles) {
		if !s.assigned[role] {
			continue
		}
		if names = append(names, role.name); allows(s.Roles, role.name) && !s.excludes(role) {
			s.members = append(s.members, &member{
				Identity: identity.Identity{SSOSession: s.SSOSession, SSOAccount: role.account, SSORole: role.name},
				account:  role.account, accountName: accountNames[role.account], role: role.name,
			})
		}
	}
	for _, account := range s.Accounts {
		if _, isListed := accountNames[account]; !isListed && s.wantsAccount(account) && !slices.ContainsFunc(s.members, func(m *member) bool { return m.account == account }) {
			s.failures.add("", problem.New(fmt.Sprintf("%s has no account %q", portal, account), "give the ID of an account that "+portal.StartURL+" shows"))
		}
	}
	if len(s.failures.distinct) > 0 {
		return nil // A role that seems to be missing may be in an account that failed.
	}
	for _, name := range s.Roles {
		if !slices.Contains(names, name) && !s.excludesRole(name) {
			s.failures.add("", problem.New(fmt.Sprintf("%s has no role %q in the accounts asked for", portal, name), "check --sso-role; case matters"))
		}
	}
	s.warnOfIdleExclusions(slices.Collect(maps.Keys(accountNames)), names)
	return nil
}

func compareRoles(a, b accountRole) int {
	return cmp.Or(cmp.Compare(a.account, b.account), cmp.Compare(a.name, b.name))
}

func portalFor(account string) awscall.Destination {
	return awscall.Destination{Endpoint: "the SSO portal", Account: "account " + account}
}

// listRoles records the roles in the wanted accounts as assigned. It returns the accounts that could not be listed.
func (s *survey) listRoles(ctx context.Context, portal sso.Portal, accountNames map[string]string) (unanswered map[string]bool) {
	type listing struct {
		account string
		roles   []string
	}
	var listings []*listing
	for _, account := range slices.Sorted(maps.Keys(accountNames)) {
		if s.wantsAccount(account) {
			listings = append(listings, &listing{account: account})
		}
	}
	errs := each(ctx, s, "Listing roles", listings, func(l *listing) awscall.Destination { return portalFor(l.account) },
		func(ctx context.Context, l *listing) (err error) {
			l.roles, err = portal.Roles(ctx, l.account)
			return err
		})
	unanswered = map[string]bool{}
	for i, l := range listings {
		if errs[i] != nil {
			unanswered[l.account] = true
			s.failures.add("account "+l.account, errs[i])
		}
		for _, name := range l.roles {
			s.assigned[accountRole{l.account, name}] = true
		}
	}
	return unanswered
}

// askAboutUnlistedRoles asks the portal about each role that the kubeconfig has and the listings lack.
func (s *survey) askAboutUnlistedRoles(ctx context.Context, portal sso.Portal, unanswered map[string]bool) {
	type question struct {
		accountRole
		isAssigned bool
	}
	unlisted := map[accountRole]bool{}
	for record := range s.known {
		if role := (accountRole{record.Cluster().Account, record.SSORole}); !s.assigned[role] && !unanswered[role.account] && s.needsAnswer(record) {
			unlisted[role] = true
		}
	}
	var questions []*question
	for _, role := range slices.SortedFunc(maps.Keys(unlisted), compareRoles) {
		questions = append(questions, &question{accountRole: role})
	}
	errs := each(ctx, s, "Checking roles", questions, func(q *question) awscall.Destination { return portalFor(q.account) },
		func(ctx context.Context, q *question) (err error) {
			q.isAssigned, err = portal.IsAssigned(ctx, q.account, q.name)
			return err
		})
	for i, q := range questions {
		if errs[i] != nil {
			s.failures.add("account "+q.account, errs[i])
		} else {
			s.assigned[q.accountRole] = q.isAssigned
		}
	}
}

// warnOfIdleExclusions catches a mistyped exclusion, which would otherwise let through what it was meant to keep out.
func (s *survey) warnOfIdleExclusions(accounts, roles []string) {
	for _, account := range s.ExcludeAccounts {
		if !slices.Contains(accounts, account) {
			s.Warn(fmt.Sprintf("--exclude-account %s matches no account that was found", account))
		}
	}
	for _, pattern := range s.ExcludeRoles {
		if !slices.ContainsFunc(roles, func(name string) bool { return matches(pattern, name) }) {
			s.Warn(fmt.Sprintf("--exclude-role %q matches no role that was found; case matters", pattern))
		}
	}
}

// reportRefusedRoles is for roles that the portal lists and then will not give, as it may for a closed account. That is
// no proof that they are gone.
func (s *survey) reportRefusedRoles(members []*member) {
	if len(members) == 0 {
		return
	}
	var accounts []string
	for _, m := range members {
		accounts = append(accounts, m.account)
	}
	s.failures.add("", problem.WithHint(fmt.Errorf("the SSO portal lists %s, but then refuses to give credentials", problem.List(describeMembers(members), 3)),
		"if an account has been closed, leave it out with --exclude-account %s; until then, no context of it is removed",
		strings.Join(union(accounts), " --exclude-account ")))
}
