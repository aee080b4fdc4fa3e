package kubeconfig

import (
	"cmp"
	"fmt"
	"slices"
)

// File is one kubeconfig.
type File struct {
	// Path is "" for a kubeconfig that is in no file.
	Path   string
	Config Config
	// Document gives errors their lines. It may be nil.
	Document *Document
}

// Load reads a kubeconfig, and fails exactly where kubectl does or at a limit. Even then it returns all that it could read.
func Load(path string, data []byte) (file File, err error) {
	file.Path = path
	if file.Document, err = ParseDocument(data); err == nil {
		file.Config, err = file.Document.Config()
	}
	return file, file.located(err)
}

// Warnings lists what kubectl loads in the file, though it is seldom meant.
func (f File) Warnings() (warnings []error) {
	if f.Document == nil {
		return nil
	}
	for _, warning := range f.Document.Warnings() {
		warnings = append(warnings, f.located(warning))
	}
	return warnings
}

func (f File) located(err error) error {
	if err == nil || f.Path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

// List is the files that kubectl reads as one, in the order of KUBECONFIG. The first to define a name wins, whole.
type List []File

// Entry is a cluster, context or user of a List.
type Entry[T any] struct {
	Name string
	// Path is that of the file that defines it. Relative paths in the entry start from that file's folder.
	Path  string
	Value T

	document *Document
}

// CurrentContext returns the name of the context that kubectl uses, or "".
func (l List) CurrentContext() (name string) {
	for _, file := range l {
		name = cmp.Or(name, file.Config.CurrentContext)
	}
	return name
}

// ContextNames returns the name of each context that has one, once and in order.
func (l List) ContextNames() (names []string) {
	for _, context := range l.Merged().Contexts {
		if context.Name != "" {
			names = append(names, context.Name)
		}
	}
	return names
}

// Merged returns the entries that count, as one kubeconfig.
func (l List) Merged() Config {
	merged := Config{APIVersion: "v1", Kind: "Config", CurrentContext: l.CurrentContext()}
	for _, file := range l {
		merged.Clusters = append(merged.Clusters, file.Config.Clusters...)
		merged.Contexts = append(merged.Contexts, file.Config.Contexts...)
		merged.Users = append(merged.Users, file.Config.Users...)
	}
	merged.Clusters, merged.Contexts, merged.Users = firstOfEach(merged.Clusters, clusterName), firstOfEach(merged.Contexts, contextName), firstOfEach(merged.Users, userName)
	return merged
}

// Cluster finds a cluster by its name.
func (l List) Cluster(name string) (Entry[Cluster], bool) {
	return find(l, name, clusterName, func(c Config) []NamedCluster { return c.Clusters }, func(c NamedCluster) Cluster { return c.Cluster })
}

// Context finds a context by its name.
func (l List) Context(name string) (Entry[Context], bool) {
	return find(l, name, contextName, func(c Config) []NamedContext { return c.Contexts }, func(c NamedContext) Context { return c.Context })
}

// User finds a user by its name.
func (l List) User(name string) (Entry[User], bool) {
	return find(l, name, userName, func(c Config) []NamedUser { return c.Users }, func(u NamedUser) User { return u.User })
}

func clusterName(entry NamedCluster) string { return entry.Name }
func contextName(entry NamedContext) string { return entry.Name }
func userName(entry NamedUser) string       { return entry.Name }

func find[N any, T any](l List, name string, nameOf func(N) string, section func(Config) []N, body func(N) T) (Entry[T], bool) {
	for _, file := range l {
		entries := section(file.Config)
		if i := slices.IndexFunc(entries, func(entry N) bool { return nameOf(entry) == name }); i >= 0 {
			return Entry[T]{name, file.Path, body(entries[i]), file.Document}, true
		}
	}
	return Entry[T]{Name: name}, false
}

func firstOfEach[N any](entries []N, nameOf func(N) string) []N {
	seen := make(map[string]bool, len(entries))
	return slices.DeleteFunc(entries, func(entry N) bool {
		repeated := seen[nameOf(entry)]
		seen[nameOf(entry)] = true
		return repeated
	})
}
