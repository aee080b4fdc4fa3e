package merge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// List is the files that kubectl reads as one, in which the first to define a name wins.
type List struct {
	Paths []string
	// Warnings says which files were passed over, and which kubectl will not find.
	Warnings []error

	files []listedFile
}

// listedFile is a file as it was last read or edited. Its doc is nil if it could not be read.
type listedFile struct {
	data []byte
	doc  *kubeconfig.Document
	err  error
	// notes are for the user who edits it.
	notes []string
}

func parseListed(data []byte) listedFile {
	doc, err := kubeconfig.ParseDocument(data)
	return listedFile{data: data, doc: doc, err: err}
}

// ListOf returns the list of one file, which has been read.
func ListOf(path string, doc *kubeconfig.Document) List {
	return List{Paths: []string{path}, files: []listedFile{{doc: doc}}}
}

// OpenList reads the files that Paths returns.
func OpenList(explicit string) (List, error) {
	paths, err := kubefile.Paths(explicit)
	list := List{Paths: paths, files: make([]listedFile, len(paths))}
	for i, path := range paths {
		// The fault of a lone file is left for Edit to report.
		if err := list.files[i].read(path); err != nil && len(paths) > 1 {
			list.Warnings = append(list.Warnings, fmt.Errorf("passed over a file in KUBECONFIG: %w", err))
		}
	}
	if err := kubefile.TildeFault(""); err != nil && explicit == "" {
		list.Warnings = append(list.Warnings, err)
	}
	return list, err
}

func (f *listedFile) read(path string) error {
	if _, err := kubefile.StatRegular(path); err != nil {
		return err
	}
	data, err := kubefile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if *f = parseListed(data); f.err != nil {
		return fmt.Errorf("%s: %w", path, f.err)
	}
	return nil
}

// Edit changes one of the files under its lock. From the call of edit on, the list shows that file as edit has it.
func (l List) Edit(ctx context.Context, path string, edit func(*kubeconfig.Document) error) error {
	return kubefile.Rewrite(ctx, path, l.onDocument(path, edit))
}

// Preview returns what Edit would write. It takes no lock and creates nothing.
func (l List) Preview(path string, edit func(*kubeconfig.Document) error) ([]byte, error) {
	return kubefile.Preview(path, l.onDocument(path, edit))
}

func (l List) onDocument(path string, edit func(*kubeconfig.Document) error) func([]byte) ([]byte, error) {
	return func(old []byte) ([]byte, error) {
		file := &l.files[slices.Index(l.Paths, path)]
		if isFresh := file.err != nil || file.doc != nil && !file.doc.Changed(); !isFresh || file.data == nil || !bytes.Equal(old, file.data) {
			*file = parseListed(old)
		}
		if file.err != nil {
			return nil, file.err
		}
		warnings := file.doc.Warnings()
		if err := edit(file.doc); err != nil {
			return nil, err
		}
		data, err := file.doc.Bytes()
		if err == nil && (len(warnings) > 0 || len(file.doc.Faults()) > 0) {
			file.notes = notesOn(data, warnings)
		}
		return data, err
	}
}

// notesOn returns the notes on an edited file, with the line numbers that it now has. earlier are its warnings from
// before, as an edit can hide one: a file no longer looks cut off once an entry follows the cut.
func notesOn(data []byte, earlier []error) (notes []string) {
	doc, err := kubeconfig.ParseDocument(data)
	if err != nil {
		return []string{problem.Text(err)}
	}
	if faults := doc.Faults(); len(faults) > 0 {
		notes = append(notes, faults[0].Note())
	}
	warnings := doc.Warnings()
	if len(warnings) < len(earlier) {
		warnings = earlier
	}
	for _, warning := range warnings {
		notes = append(notes, problem.Text(warning))
	}
	return notes
}

// Documents returns the files that could be read.
func (l List) Documents() (docs []*kubeconfig.Document) {
	for _, file := range l.files {
		if file.doc != nil {
			docs = append(docs, file.doc)
		}
	}
	return docs
}

// Body returns what kubectl takes the named entry to hold, or nil.
func (l List) Body(section kubeconfig.Section, name string) *yamledit.Node {
	for _, file := range l.files {
		if file.doc != nil && file.doc.Entry(section, name) != nil {
			return file.doc.Body(section, name)
		}
	}
	return nil
}

// Names returns the names in a section of any of the files.
func (l List) Names(section kubeconfig.Section) (names []string) {
	for _, doc := range l.Documents() {
		for _, entry := range doc.Entries(section) {
			names = append(names, kubeconfig.NameOf(entry))
		}
	}
	return names
}

// Notes says what is odd in the file that was edited, and which of the files kubectl cannot load: any one stops it.
func (l List) Notes(edited string) (notes []string) {
	for i, path := range l.Paths {
		if file := l.files[i]; path == edited {
			for _, note := range file.notes {
				notes = append(notes, path+": "+note)
			}
		} else if file.doc != nil && len(file.doc.Faults()) > 0 {
			notes = append(notes, path+": "+file.doc.Faults()[0].Note())
		}
	}
	return notes
}

// Choose returns the first file that passes the first test that any passes, and else the first file.
func (l List) Choose(tests ...func(*kubeconfig.Document) bool) string {
	for _, test := range tests {
		if i := slices.IndexFunc(l.files, func(file listedFile) bool { return file.doc != nil && test(file.doc) }); i >= 0 {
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
	for i, file := range l.files[:slices.Index(l.Paths, path)] {
		if file.doc == nil {
			continue
		}
		for _, section := range kubeconfig.Sections() {
			for _, entry := range entries.Entries(section) {
				if file.doc.Entry(section, kubeconfig.NameOf(entry)) != nil {
					notes = append(notes, fmt.Sprintf("kubectl will use the %s %q of %s instead, as that file comes first in KUBECONFIG",
						section, kubeconfig.NameOf(entry), l.Paths[i]))
				}
			}
		}
		if other := kubeconfig.CurrentContext(file.doc); current != "" && other != "" {
			if other != current {
				notes = append(notes, fmt.Sprintf("kubectl stays on the context %q, which %s sets and which comes first in KUBECONFIG; "+
					"to switch, run %s", other, l.Paths[i], useContextCommand(current)))
			}
			current = ""
		}
	}
	return notes
}

// useContextCommand returns the command that switches to a context.
func useContextCommand(name string) shell.Line {
	command := shell.Command("kubectl", "config", "use-context")
	if name != "" && name[0] == '-' {
		command = command.Args("--")
	}
	return command.Args(name)
}
