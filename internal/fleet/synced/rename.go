package synced

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// rename gives each context the name that was asked for, once that is free.
func (s *syncing) rename() error {
	waiting := slices.DeleteFunc(slices.Clone(s.Contexts), func(want Context) bool {
		entry := s.own[want.Origin]
		body := entry.Get("context")
		return !want.Rename || !want.isUsedBy(body) || want.Name == kubeconfig.NameOf(entry) || want.Name == readMarker(body).Name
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
		s.Refused = append(s.Refused, nameTaken(want.Name))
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
