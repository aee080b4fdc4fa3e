package kubeconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// List is the files that kubectl reads as one, in the order of KUBECONFIG. Where several files define an entry of one
// name, the first wins, whole. Any number of goroutines may read a List while none edits it.
type List []File

// LoadList reads the files that kubectl would: the explicit one if it is not "", else those in KUBECONFIG, else
// ~/.kube/config. The error is the first reason why kubectl cannot load them, and the list has all that could be read in
// spite of it. The warnings are about what kubectl accepts, though it is seldom meant.
func LoadList(explicit string) (list List, warnings []error, err error) {
	paths, err := kubefile.KubectlPaths(explicit)
	if tilde := kubefile.TildeFault(explicit); tilde != nil {
		warnings = append(warnings, tilde)
	}
	for _, path := range paths {
		file := readFile(path)
		list, warnings, err = append(list, file), append(warnings, file.Warnings()...), cmp.Or(err, file.fault())
	}
	return list, warnings, err
}

// OpenList is LoadList for a command that changes a file. It expands a leading ~, as the AWS CLI does. One of several
// files that cannot be read is passed over with a warning, while the fault of a lone file is left for Edit to report.
func OpenList(explicit string) (list List, warnings []error, err error) {
	paths, err := kubefile.Paths(explicit)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range paths {
		file := readOrdinaryFile(path)
		if list = append(list, file); file.Err != nil && len(paths) > 1 {
			warnings = append(warnings, fmt.Errorf("passed over a file in KUBECONFIG: %w", file.Err))
		}
	}
	if explicit != "" {
		list[0].siblings = SiblingsOf(paths[0])
	} else if tilde := kubefile.TildeFault(""); tilde != nil {
		warnings = append(warnings, tilde)
	}
	return list, warnings, nil
}

// SiblingsOf reads the other files in KUBECONFIG, if that lists path. Their contexts may use path's entries.
func SiblingsOf(path string) (siblings List) {
	listed, _ := kubefile.Paths("") // A KUBECONFIG that cannot be resolved lists nothing.
	at := slices.IndexFunc(listed, func(other string) bool { return kubefile.SameFile(other, path) })
	if at < 0 {
		return nil
	}
	for _, other := range slices.Delete(listed, at, at+1) {
		siblings = append(siblings, readOrdinaryFile(other))
	}
	return siblings
}

// ListOf returns the list of one kubeconfig that is in no file.
func ListOf(config Config) List {
	doc, err := DocumentOf(config)
	return List{{Document: doc, Err: err}}
}

// Paths returns the path of each file.
func (l List) Paths() (paths []string) {
	for _, file := range l {
		paths = append(paths, file.Path)
	}
	return paths
}

// Documents returns the files that could be read.
func (l List) Documents() (docs []*Document) {
	for _, file := range l {
		if file.Document != nil {
			docs = append(docs, file.Document)
		}
	}
	return docs
}

// CurrentContext returns the name of the context that kubectl uses, or "".
func (l List) CurrentContext() (name string) {
	for _, doc := range l.Documents() {
		name = cmp.Or(name, CurrentContext(doc))
	}
	return name
}

// Names returns the names in a section of each file in turn. A name that two files define is there twice.
func (l List) Names(section Section) (names []string) {
	for _, doc := range l.Documents() {
		for _, entry := range doc.Entries(section) {
			names = append(names, NameOf(entry))
		}
	}
	return names
}

// ContextNames returns the name of each context that has one, once and in order.
func (l List) ContextNames() []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(l.Names(Contexts), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// definer returns the file whose entry kubectl uses. Its Document is nil if no file has the entry.
func (l List) definer(section Section, name string) File {
	for _, file := range l {
		if file.Document != nil && file.Document.Entry(section, name) != nil {
			return file
		}
	}
	return File{}
}

// Body returns what kubectl takes the named entry to hold, or nil.
func (l List) Body(section Section, name string) *yamledit.Node {
	if doc := l.definer(section, name).Document; doc != nil {
		return doc.Body(section, name)
	}
	return nil
}

// Entry is a cluster, context or user of a List.
type Entry[T any] struct {
	Name string
	// Path is that of the file that defines it. Relative paths in the entry start from that file's folder.
	Path  string
	Value T
	// Node is the entry as that file has it, with its name.
	Node *yamledit.Node
}

// Cluster finds a cluster by its name.
func (l List) Cluster(name string) (Entry[Cluster], bool) { return find[Cluster](l, Clusters, name) }

// Context finds a context by its name.
func (l List) Context(name string) (Entry[Context], bool) { return find[Context](l, Contexts, name) }

// User finds a user by its name.
func (l List) User(name string) (Entry[User], bool) { return find[User](l, Users, name) }

func find[T any](l List, section Section, name string) (Entry[T], bool) {
	file := l.definer(section, name)
	entry := Entry[T]{Name: name, Path: file.Path}
	if file.Document == nil {
		return entry, false
	}
	entry.Node = file.Document.Entry(section, name)
	new(reading).decodeBody(entry.Node.Get(string(section)), &entry.Value) // Faults are reported for the file as a whole.
	return entry, true
}
