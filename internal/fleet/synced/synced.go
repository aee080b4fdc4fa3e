// Package synced keeps the entries that sync writes in a user's file. A marker on each says what it was written for.
package synced

import (
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/claim"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// SyncedContext is a context that sync is to have in the file.
type SyncedContext struct {
	Origin
	Name    string
	Cluster kubeconfig.Cluster
	Exec    authenticator.Exec
}

// Sync brings the entries that carry sync's marker up to date, and touches no others.
type Sync struct {
	List kubeconfig.List
	// Contexts have distinct names and origins.
	Contexts []SyncedContext
	// Rename gives contexts that are already there their new names. Without it they keep those that they have.
	Rename bool
	// IsGone reports whether AWS has said that an origin is no more. Its entries are removed if Prune is set.
	IsGone func(Origin) bool
	Prune  bool
}

// SyncResult says what became of each context.
type SyncResult struct {
	Added, Changed, Removed, Unchanged []string
	// Skipped gives the name and the reason for those that were rightly left alone.
	Skipped []string
	// Refused says which could not be written.
	Refused  []error
	Warnings []string
	// Written names the entries that were merged.
	Written []kubeconfig.Key
}

// syncing is the state of one Apply.
type syncing struct {
	Sync
	SyncResult
	doc, wanted *kubeconfig.Document
	writer      *merge.Writer
	// present is each origin's context in doc.
	present map[Origin]*yamledit.Node
	// renamedFrom has the old names of the contexts that were renamed.
	renamedFrom map[Origin]string
	// edited has the entries that a merge changed.
	edited map[kubeconfig.Key]bool
}

// Apply changes doc, which is one of the list's files.
func (s Sync) Apply(doc *kubeconfig.Document) (SyncResult, error) {
	run := syncing{Sync: s, doc: doc, writer: merge.NewWriter(s.List, doc), present: map[Origin]*yamledit.Node{}, renamedFrom: map[Origin]string{}, edited: map[kubeconfig.Key]bool{}}
	run.prune() // first, since it may free a name
	for _, entry := range doc.Entries(kubeconfig.Contexts) {
		// A copy made by hand has the marker too, but not the name in it.
		if m := readSyncMarker(entry.Get("context")); m.ClusterARN != "" && (run.present[m.Origin] == nil || m.Name == kubeconfig.NameOf(entry)) {
			run.present[m.Origin] = entry
		}
	}
	if err := run.rename(); err != nil {
		return SyncResult{}, err
	}
	config := run.config()
	var err error
	if run.wanted, err = kubeconfig.DocumentOf(config); err != nil {
		return SyncResult{}, err
	}
	for _, context := range config.Contexts {
		run.write(context.Name)
	}
	return run.SyncResult, nil
}

// rename gives each context the name that was asked for, once that is free.
func (s *syncing) rename() error {
	waiting := slices.DeleteFunc(slices.Clone(s.Contexts), func(want SyncedContext) bool {
		entry := s.present[want.Origin]
		body := entry.Get("context")
		return !s.Rename || !want.pairedBy(body) || want.Name == kubeconfig.NameOf(entry) || want.Name == readSyncMarker(body).Name
	})
	taken := map[string]int{}
	for _, name := range s.List.Names(kubeconfig.Contexts) {
		taken[name]++
	}
	for before := 0; len(waiting) != before; {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(want SyncedContext) bool {
			if taken[want.Name] > 0 {
				return false
			}
			old := kubeconfig.NameOf(s.present[want.Origin])
			s.present[want.Origin].Set("name", yamledit.NewString(want.Name))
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

func nameTaken(name string) error {
	return problem.New(fmt.Sprintf("another context already has the name %q", name), "rename or remove that one, or give another --context-name")
}

// config returns the entries to merge, with each context under the name that it has or may have.
func (s *syncing) config() (config kubeconfig.Config) {
	clusters := map[string]bool{}
	for _, want := range s.Contexts {
		name, marker := want.Name, syncMarker{want.Origin, want.Name}
		switch entry := s.present[want.Origin]; {
		case entry == nil && s.List.Body(kubeconfig.Contexts, name) != nil:
			s.Refused = append(s.Refused, nameTaken(name))
			continue
		case entry == nil:
		case !want.pairedBy(entry.Get("context")):
			s.Skipped = append(s.Skipped, kubeconfig.NameOf(entry)+": it was pointed at another cluster or user; delete it to have it written again")
			continue
		case kubeconfig.NameOf(entry) != name:
			name, marker = kubeconfig.NameOf(entry), readSyncMarker(entry.Get("context"))
		}
		cluster, user := want.key(kubeconfig.Clusters).Name, want.key(kubeconfig.Users).Name
		if !clusters[cluster] {
			clusters[cluster] = true
			want.Cluster.Extensions = syncMarker{Origin: want.of(kubeconfig.Clusters)}.extensions()
			config.Clusters = append(config.Clusters, kubeconfig.NamedCluster{Name: cluster, Cluster: want.Cluster})
		}
		config.Users = append(config.Users, kubeconfig.NamedUser{
			Name: user, User: kubeconfig.User{Exec: &want.Exec, Extensions: syncMarker{Origin: want.Origin}.extensions()},
		})
		config.Contexts = append(config.Contexts, kubeconfig.NamedContext{
			Name: name, Context: kubeconfig.Context{Cluster: cluster, User: user, Extensions: marker.extensions()},
		})
	}
	return config
}

// write merges a context with its cluster and its user, or none of the three.
func (s *syncing) write(name string) {
	origin := readSyncMarker(s.wanted.Body(kubeconfig.Contexts, name)).Origin
	cluster, user := origin.key(kubeconfig.Clusters), origin.key(kubeconfig.Users)
	// Sync writes no variables, so any that are there were added by hand.
	if env := s.doc.Body(user.Section, user.Name).Get("exec", "env"); env != nil {
		s.wanted.Body(user.Section, user.Name).Get("exec").Set("env", env)
	}
	for _, key := range []kubeconfig.Key{cluster, user} {
		if err := s.check(origin, key); err != nil {
			s.Refused = append(s.Refused, fmt.Errorf("context %q was not written: %w", name, err))
			return
		}
	}
	merge.StartIfEmpty(s.doc)
	for _, key := range []kubeconfig.Key{cluster, {Section: kubeconfig.Contexts, Name: name}, user} {
		before := s.doc.Body(key.Section, key.Name).Clone()
		s.Warnings = append(s.Warnings, merge.Entry(s.doc, key.Section, key.Name, s.wanted.Body(key.Section, key.Name), nil).Notes...)
		s.Written = append(s.Written, key)
		s.edited[key] = s.edited[key] || !yamledit.Equal(before, s.doc.Body(key.Section, key.Name))
	}
	switch {
	case s.present[origin] == nil:
		s.Added = append(s.Added, name)
	case s.renamedFrom[origin] != "":
		s.Changed = append(s.Changed, fmt.Sprintf("%s (was %s)", name, s.renamedFrom[origin]))
	case s.edited[cluster] || s.edited[user] || s.edited[kubeconfig.Key{Section: kubeconfig.Contexts, Name: name}]:
		s.Changed = append(s.Changed, name)
	default:
		s.Unchanged = append(s.Unchanged, name)
	}
}

// check refuses a cluster or user that is someone else's, or whose change would redirect someone else's context.
func (s *syncing) check(origin Origin, key kubeconfig.Key) error {
	for _, body := range []*yamledit.Node{s.doc.Body(key.Section, key.Name), s.List.Body(key.Section, key.Name)} {
		if body != nil && readSyncMarker(body).Origin != origin.of(key.Section) {
			return problem.New(key.String()+" is already there, and sync did not write it", "rename or remove that entry")
		}
	}
	others := s.writer.Redirected(key, s.wanted.Body(key.Section, key.Name), nil, func(context string) bool {
		body := s.List.Body(kubeconfig.Contexts, context)
		return readSyncMarker(body).pairedBy(body)
	})
	if len(others) > 0 {
		return problem.New(fmt.Sprintf("writing %s would change %s", key, merge.Redirection(key.Section, others)),
			"remove what is named there, or give it an entry of its own, and run sync again")
	}
	return nil
}

// prune removes the contexts that are gone, and then the clusters and users that go with them.
func (s *syncing) prune() {
	freed := map[kubeconfig.Key]bool{}
	for _, entry := range s.doc.Entries(kubeconfig.Contexts) {
		name, body := kubeconfig.NameOf(entry), entry.Get("context")
		switch origin := readSyncMarker(body).Origin; {
		case !origin.pairedBy(body) || !s.IsGone(origin):
		case !s.Prune:
			s.Skipped = append(s.Skipped, name+": its cluster or role is gone; --prune removes it")
		default:
			s.doc.Remove(kubeconfig.Contexts, name)
			s.Removed, freed[origin.key(kubeconfig.Clusters)] = append(s.Removed, name), true
			if kubeconfig.CurrentContext(s.doc) == name {
				kubeconfig.SetCurrentContext(s.doc, "")
				s.Warnings = append(s.Warnings, fmt.Sprintf("%q was the current context, and now there is none", name))
			}
		}
	}
	if !s.Prune {
		return
	}
	users, claimed := s.List.Dependents(s.doc), claim.MarkedEntries(s.doc)
	for _, section := range kubeconfig.PairedSections() {
		for _, entry := range s.doc.Entries(section) {
			key, origin := kubeconfig.Key{Section: section, Name: kubeconfig.NameOf(entry)}, readSyncMarker(entry.Get(string(section))).Origin
			switch isGone := s.IsGone(origin); {
			case key != origin.key(section) || !isGone && !freed[key]:
			case len(users[key]) == 0 && !claimed[key]:
				s.doc.Remove(section, key.Name)
			case isGone:
				s.Warnings = append(s.Warnings, key.String()+" was left, since another context uses it")
			}
		}
	}
}
