package kubeconfig

import (
	"bytes"
	"slices"
)

// Usage names, for each cluster and user, the contexts that use it.
type Usage map[Key][]string

// Usage finds the contexts that a change to a cluster or a user would reach, in any of the files.
//
// If the list is one file that was named on its own, the other files in KUBECONFIG count too, but only for the entries
// that they do not define themselves.
func (l List) Usage() Usage {
	usage := Usage{}
	for _, doc := range l.Documents() {
		usage.add(doc, true)
	}
	for _, doc := range l.siblings().Documents() {
		usage.add(doc, false)
	}
	return usage
}

// Dependents finds the contexts that would break if a cluster or a user were removed from doc, which is one of the
// list's files. Those are doc's own, and those of any other file that does not define the entry itself.
//
// A file that cannot be parsed may be mended later. If its text has the entry's name, its path stands for its contexts.
func (l List) Dependents(doc *Document) Usage {
	usage := Usage{}
	usage.add(doc, true)
	for _, other := range slices.Concat(l, l.siblings()) {
		if other.Document == nil {
			for _, key := range doc.Keys() {
				if key.Section != Contexts && bytes.Contains(other.Data, []byte(key.Name)) {
					usage[key] = append(usage[key], other.Path)
				}
			}
		} else if other.Document != doc {
			usage.add(other.Document, false)
		}
	}
	return usage
}

// add records doc's contexts. It leaves out their use of doc's own entries unless withOwnEntries is set.
func (u Usage) add(doc *Document, withOwnEntries bool) {
	for _, entry := range doc.Entries(Contexts) {
		for _, section := range PairedSections() {
			if key := PairedKey(entry.Get("context"), section); withOwnEntries || doc.Entry(section, key.Name) == nil {
				u[key] = append(u[key], NameOf(entry))
			}
		}
	}
}

func (l List) siblings() List {
	if len(l) != 1 {
		return nil
	}
	return l[0].siblings
}
