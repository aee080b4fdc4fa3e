package fleet

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
)

// proof holds what AWS answered about single clusters and roles. What is missing from a listing is not here until AWS
// has been asked about it by name, because a listing can be incomplete with no sign of that.
type proof struct {
	// deleted has the clusters that EKS said it did not find.
	deleted map[clusterID]bool
	// assigned says whether the portal gives a role. A role that it said nothing about is absent.
	assigned map[accountRole]bool
	// excludedProfiles has the account of each profile that signs as an excluded role.
	excludedProfiles map[string]string
}

// judge says what the survey knows against an entry in the kubeconfig.
func (s *survey) judge(record synced.Record) synced.Verdict {
	// An entry that another sync wrote while this one was looking is newer than anything that AWS told us.
	if !s.known[record] || !s.covers(record.Origin, s.searched) {
		return synced.Verdict{}
	}
	cluster := clusterOf(record.Origin)
	role := accountRole{cluster.account, record.SSORole}
	isAssigned, isAnswered := s.assigned[role]
	gone, excluded := synced.Verdict{Reason: "its cluster or role is gone", Proved: true}, synced.Verdict{Reason: "you excluded it", Proved: true}
	switch {
	case s.deleted[cluster]:
		return gone
	case record.Profile != "":
		if s.excludes(role) || s.excludedProfiles[record.Profile] == cluster.account {
			return excluded
		}
	case record.SSOSession == "":
	case s.excludes(role) && (isAssigned || s.isOwn(record)):
		return excluded
	case isAnswered && !isAssigned && s.isOwn(record):
		return gone
	case isAnswered && !isAssigned && record.StartURL == "":
		return synced.Verdict{Reason: "this portal does not give its role, but an earlier release wrote it and did not record which portal did"}
	}
	return synced.Verdict{}
}

// isOwn reports whether an entry is known to come from the portal that the survey asks.
func (s *survey) isOwn(record synced.Record) bool {
	return record.StartURL != "" && sso.SamePortal(record.StartURL, s.startURL)
}

// needsAnswer reports whether the portal's word on an entry's role, which it did not list, could change anything.
func (s *survey) needsAnswer(record synced.Record) bool {
	switch {
	case record.SSOSession == "" || !s.covers(record.Origin, s.Regions):
		return false
	case s.excludes(accountRole{record.Cluster().Account, record.SSORole}):
		return !s.isOwn(record) // The exclusion applies only if this portal gives the role.
	}
	return s.isOwn(record) || record.StartURL == ""
}
