package fleet

import (
	"cmp"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
)

// This file relates the flags of a command line to an earlier request.

// hasSource reports whether the request names where its identities come from: a session, or profiles.
func (r Request) hasSource() bool { return r.SSOSession != "" || len(r.Profiles) > 0 }

// hasSourceOf reports whether two requests name the same session, or have a profile in common.
func (r Request) hasSourceOf(other Request) bool {
	return r.SSOSession != "" && r.SSOSession == other.SSOSession || anyMatches(r.Profiles, other.Profiles) || anyMatches(other.Profiles, r.Profiles)
}

func anyMatches(patterns, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return matchesAny(patterns, name) })
}

// includes reports whether the request already selects each profile, region, account and role that the flags name.
func (r Request) includes(flags Request) bool {
	all := func(values []string, test func(string) bool) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return !test(value) })
	}
	inOwnRegions := len(r.Regions) == 0 && len(flags.Profiles) > 0
	return all(flags.Profiles, func(name string) bool { return matchesAny(r.Profiles, name) }) &&
		all(flags.Regions, func(region string) bool { return slices.Contains(r.Regions, region) || inOwnRegions }) &&
		all(flags.Accounts, r.wantsAccount) &&
		all(flags.Roles, func(role string) bool { return allows(r.Roles, role) && !r.excludesRole(role) })
}

// amendedBy returns the request with the flags laid over it. Exclusions add up, until a flag asks for what one left out.
func (r Request) amendedBy(flags Request) Request {
	replace := func(list *[]string, given []string) {
		if len(given) > 0 {
			*list = given
		}
	}
	replace(&r.Profiles, flags.Profiles)
	replace(&r.Regions, flags.Regions)
	replace(&r.Accounts, flags.Accounts)
	replace(&r.Roles, flags.Roles)
	r.Template = cmp.Or(flags.Template, r.Template)
	r.ExcludeAccounts = slices.DeleteFunc(union(r.ExcludeAccounts, flags.ExcludeAccounts), func(account string) bool {
		return slices.Contains(flags.Accounts, account)
	})
	r.ExcludeRoles = slices.DeleteFunc(union(r.ExcludeRoles, flags.ExcludeRoles), func(pattern string) bool {
		return anyMatches([]string{pattern}, flags.Roles)
	})
	if flags.hasSource() { // A name means what it does in the shell where it is typed.
		r.AWSFiles = nil
	}
	return r
}

// alsoSearching returns the request with the profiles, regions, accounts and roles that another names, too.
func (r Request) alsoSearching(other Request) Request {
	r.Profiles, r.Regions = union(other.Profiles, r.Profiles), union(other.Regions, r.Regions)
	r.Accounts, r.Roles = union(other.Accounts, r.Accounts), union(other.Roles, r.Roles)
	return r
}

// requestFor returns the narrowest request that covers the origins. A request is for one session or for profiles, so
// the first origin decides which, and those that do not fit are left out.
func requestFor(origins ...synced.Origin) (r Request) {
	for _, origin := range origins {
		if origin.SSOSession != origins[0].SSOSession {
			continue
		}
		cluster := origin.Cluster()
		r.SSOSession, r.Profiles, r.Roles = origin.SSOSession, append(r.Profiles, origin.Profile), append(r.Roles, origin.SSORole)
		r.Regions, r.Accounts = append(r.Regions, cluster.Region), append(r.Accounts, cluster.Account)
	}
	r.Profiles, r.Roles, r.Regions, r.Accounts = union(r.Profiles), union(r.Roles), union(r.Regions), union(r.Accounts)
	return r
}

// union returns each value of the lists but "", once and in order.
func union(lists ...[]string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(slices.Concat(lists...), func(value string) (isRepeated bool) {
		isRepeated, seen[value] = seen[value], true
		return isRepeated
	})
}
