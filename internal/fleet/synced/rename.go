package synced

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// rename gives each context the name that was asked for, once that is free. A name that was given by hand stays.
func (s *syncing) rename() error {
	waiting := slices.DeleteFunc(slices.Clone(s.Contexts), func(want Context) bool {
		entry := s.own[want.Origin]
		return !want.Rename || !want.isUsedBy(entry.Get("context")) || want.Name == kubeconfig.NameOf(entry) ||
			!hasItsGivenName(entry) || s.whyUserIsNotOurs(want.Origin) != ""
	})
	taken := map[string]int{}
	for _, name := range s.List.Names(kubeconfig.Contexts) {
		taken[name]++
	}
	for before := 0; len(waiting) != before; {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(want Context) bool {
			if taken[want.Name] > 0 {
				return false
			}
			old := kubeconfig.NameOf(s.own[want.Origin])
			s.own[want.Origin].Set("name", yamledit.NewString(want.Name))
			if kubeconfig.CurrentContext(s.doc) == old {
				kubeconfig.SetCurrentContext(s.doc, want.Name)
			}
			s.renamedFrom[want.Origin] = old
			taken[old]--
			taken[want.Name]++
			return true
		})
	}
	for _, want := range waiting {
		s.refuseName(want.Name)
	}
	if len(s.renamedFrom) == 0 {
		return nil
	}
	indexed, err := kubeconfig.NewDocument(s.doc.Document)
	if err == nil {
		*s.doc = *indexed
	}
	return err
}
