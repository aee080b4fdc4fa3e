package synced

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/claim"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Verdict is what a run knows against an entry. The zero value means nothing.
type Verdict struct {
	// Reason follows the name of a context, as in "its cluster or role is gone".
	Reason string
	// Proved is set if the reason is enough to remove the entry.
	Proved bool
}

// prune removes the contexts that are proved gone, and then the clusters and users that go with them.
func (s *syncing) prune() {
	gone := s.goneContexts()
	if !s.Prune {
		return
	}
	freed := map[kubeconfig.Key]bool{}
	for _, origin := range gone {
		name := kubeconfig.NameOf(s.own[origin])
		// The backup gets the cluster and the user even if they stay, so that its context works.
		s.backUp(origin.key(kubeconfig.Clusters), kubeconfig.Key{Section: kubeconfig.Contexts, Name: name}, origin.key(kubeconfig.Users))
		s.Removed = append(s.Removed, name)
		freed[origin.key(kubeconfig.Clusters)], freed[origin.key(kubeconfig.Users)] = true, true
		delete(s.own, origin)
		if kubeconfig.CurrentContext(s.doc) == name {
			kubeconfig.SetCurrentContext(s.doc, "")
			s.Warnings = append(s.Warnings, fmt.Sprintf("%q was the current context, and now there is none", name))
		}
	}
	s.doc.Remove(kubeconfig.Contexts, s.Removed...)

	var left []string
	dependents, claimed := s.List.Dependents(s.doc), claim.MarkedEntries(s.doc)
	for _, section := range []kubeconfig.Section{kubeconfig.Users, kubeconfig.Clusters} { // A user's record is read from its cluster too.
		var unused []string
		for _, entry := range s.doc.Entries(section) {
			key, body := kubeconfig.Key{Section: section, Name: kubeconfig.NameOf(entry)}, entry.Get(string(section))
			record := recordOf(s.doc, body)
			switch isGone := s.Judge(record).Proved; {
			case key != record.key(section) || !isGone && !freed[key]:
			case section == kubeconfig.Users && s.whyUserIsNotOurs(record.Origin) != "":
			case len(dependents[key]) == 0 && !claimed[key]:
				s.backUp(key)
				unused = append(unused, key.Name)
			case isGone:
				left = append(left, key.String())
				if section == kubeconfig.Users && freed[key] {
					markerNode(body).Set("contextRemoved", yamledit.Encode(true))
				}
			}
		}
		s.doc.Remove(section, unused...)
	}
	if len(left) > 0 {
		s.Warnings = append(s.Warnings, problem.List(left, 3)+" was left, since another context uses it")
	}
}

// goneContexts returns the origins of the contexts that are to be removed, and says why others that seem gone stay.
func (s *syncing) goneContexts() (gone []Origin) {
	marked := map[Origin]int{}
	for _, doc := range s.List.Documents() {
		for _, entry := range doc.Entries(kubeconfig.Contexts) {
			marked[readMarker(entry.Get("context")).Origin]++
		}
	}
	for _, entry := range s.doc.Entries(kubeconfig.Contexts) {
		record := recordOf(s.doc, entry.Get("context"))
		verdict := s.Judge(record)
		skip := func(outcome string) {
			s.Skipped = append(s.Skipped, Skip{kubeconfig.NameOf(entry), verdict.Reason + outcome})
		}
		switch {
		case verdict.Reason == "" || !record.isUsedBy(entry.Get("context")):
		case !verdict.Proved:
			skip("; delete it yourself if you no longer need it")
		case s.own[record.Origin] != entry || !hasItsGivenName(entry) && marked[record.Origin] > 1:
			skip(", but it was copied by hand, so it stays")
		case s.whyUserIsNotOurs(record.Origin) != "":
			skip(", but " + s.whyUserIsNotOurs(record.Origin) + ", so it stays")
		case !s.Prune:
			skip("; --prune removes it")
		default:
			gone = append(gone, record.Origin)
		}
	}
	return gone
}

func (s *syncing) backUp(keys ...kubeconfig.Key) {
	if s.Backup == nil {
		s.Backup, _ = kubeconfig.ParseDocument(nil) // An empty text has no fault.
		merge.StartIfEmpty(s.Backup)
	}
	for _, key := range keys {
		if body := s.doc.Body(key.Section, key.Name); body != nil {
			s.Backup.EnsureBody(key.Section, key.Name).Assign(body)
		}
	}
}
