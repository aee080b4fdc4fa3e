package kubefile

import (
	"fmt"
	"os"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// List is the files that kubectl reads as one, in which the first to define a name wins.
type List struct {
	Paths []string
	// Unreadable says why some of the files were passed over.
	Unreadable []error

	docs []*kubeconfig.Document // nil where a file was not read
}

// OpenList reads the files that Paths returns. A lone file leaves no choice, so it is not read.
func OpenList(explicit string) (List, error) {
	paths, err := Paths(explicit)
	list := List{Paths: paths, docs: make([]*kubeconfig.Document, len(paths))}
	if err != nil || len(paths) == 1 {
		return list, err
	}
	for i, path := range paths {
		if list.docs[i], err = Load(path); err != nil {
			list.Unreadable = append(list.Unreadable, err)
		}
	}
	return list, nil
}

// Choose returns the first file that passes the first test that any passes, and else the first file.
func (l List) Choose(tests ...func(*kubeconfig.Document) bool) string {
	for _, test := range tests {
		if i := slices.IndexFunc(l.docs, func(doc *kubeconfig.Document) bool { return doc != nil && test(doc) }); i >= 0 {
			return l.Paths[i]
		}
	}
	return l.Paths[0]
}

// Has is a test for Choose: the file has the named entry.
func Has(section kubeconfig.Section, name string) func(*kubeconfig.Document) bool {
	return func(doc *kubeconfig.Document) bool { return doc.Entry(section, name) != nil }
}

// Shadows returns a note for each of entries that kubectl would take from an earlier file than
// path. If current is not "", it does the same for that current context.
func (l List) Shadows(path string, entries *kubeconfig.Document, current string) (notes []string) {
	for i, doc := range l.docs[:slices.Index(l.Paths, path)] {
		if doc == nil || SameFile(l.Paths[i], path) {
			continue
		}
		for _, section := range kubeconfig.Sections() {
			for _, entry := range entries.Entries(section) {
				if doc.Entry(section, nameOf(entry)) != nil {
					notes = append(notes, fmt.Sprintf("kubectl will use the %s %q of %s instead, as that file comes first in KUBECONFIG",
						section, nameOf(entry), l.Paths[i]))
				}
			}
		}
		if other := CurrentContext(doc); current != "" && other != "" {
			if other != current {
				notes = append(notes, fmt.Sprintf("kubectl stays on the context %q, which %s sets and which comes first in KUBECONFIG; "+
					"to switch, run kubectl config use-context %q", other, l.Paths[i], current))
			}
			current = ""
		}
	}
	return notes
}

// SameFile reports whether two paths lead to one file, which need not exist.
func SameFile(a, b string) bool {
	first, errFirst := followLinks(a)
	second, errSecond := followLinks(b)
	if errFirst != nil || errSecond != nil {
		return a == b
	}
	if a, b = first[len(first)-1], second[len(second)-1]; a == b {
		return true
	}
	// A file system may ignore letter case.
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
