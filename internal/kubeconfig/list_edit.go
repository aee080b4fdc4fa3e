package kubeconfig

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// Choose returns the path of the file to write to. That is the first file that passes the first test; if none does, the
// first that passes the second test, and so on. If no test is passed, it is the list's first file.
func (l List) Choose(tests ...func(*Document) bool) string {
	for _, test := range tests {
		if i := slices.IndexFunc(l, func(file File) bool { return file.Document != nil && test(file.Document) }); i >= 0 {
			return l[i].Path
		}
	}
	return l[0].Path
}

// Has is a test for Choose: the file has the named entry.
func Has(section Section, name string) func(*Document) bool {
	return func(doc *Document) bool { return doc.Entry(section, name) != nil }
}

// Edit changes one of the files under its lock. The file is read again first, and from the call of edit on, the list
// shows it as edit has it.
//
// The notes are warnings for the user: what is odd in that file, which of the files kubectl cannot load, and which has a
// current context that the edit took away.
func (l List) Edit(ctx context.Context, path string, edit func(*Document) error) (notes []string, err error) {
	saved, err := Rewrite(ctx, path, func(old []byte) (data []byte, err error) {
		data, notes, err = l.edited(path, old, edit)
		return data, err
	})
	return append(notes, saved...), err
}

// CheckEditable returns the fault of a list's only file, so that a command can stop before any call or prompt. It first
// reads a faulty file again under its lock, since kubectl writes in place and may have been half way through.
func (l List) CheckEditable(ctx context.Context) error {
	if len(l) != 1 || l[0].Err == nil {
		return nil
	}
	file := &l[0]
	_, err := kubefile.Rewrite(ctx, file.Path, func(data []byte) ([]byte, error) {
		if !bytes.Equal(data, file.Data) {
			now := parseFile(file.Path, data)
			file.Data, file.Document, file.Err = now.Data, now.Document, now.Err
		}
		return data, nil
	})
	return cmp.Or(file.Err, err)
}

// Preview returns what Edit would write, and its notes. It takes no lock and creates nothing.
func (l List) Preview(path string, edit func(*Document) error) (data []byte, notes []string, err error) {
	_, err = kubefile.Preview(path, func(old []byte) (_ []byte, err error) {
		data, notes, err = l.edited(path, old, edit)
		return data, err
	})
	return data, notes, err
}

func (l List) edited(path string, old []byte, edit func(*Document) error) (data []byte, notes []string, err error) {
	file := &l[slices.Index(l.Paths(), path)]
	if file.Document == nil || file.Document.Changed() || !bytes.Equal(old, file.Data) {
		if file.Document, err = ParseDocument(old); err != nil {
			return nil, nil, err
		}
		file.Data, file.Err = old, nil
	}
	doc := file.Document
	others := slices.DeleteFunc(slices.Concat(l, l.siblings()), func(other File) bool { return other.Document == nil || other.Document == doc })
	pointingHere := slices.DeleteFunc(slices.Clone(others), func(other File) bool {
		return doc.Entry(Contexts, CurrentContext(other.Document)) == nil
	})
	warnings := doc.Warnings()
	if err := edit(doc); err != nil {
		return nil, nil, err
	}
	if data, err = doc.Bytes(); err != nil {
		return nil, nil, err
	}

	if len(warnings) > 0 || len(doc.Faults()) > 0 {
		notes = notesOnSaved(path, data, warnings)
	}
	for _, other := range others {
		if faults := other.Document.Faults(); len(faults) > 0 && len(l) > 1 {
			notes = append(notes, other.Path+": "+faults[0].Note())
		}
	}
	for _, other := range pointingHere {
		if name := CurrentContext(other.Document); doc.Entry(Contexts, name) == nil && others.definer(Contexts, name).Document == nil {
			notes = append(notes, fmt.Sprintf("%s still has %q as its current context, and no context has that name now; "+
				"choose another with kubectl config use-context", other.Path, name))
		}
	}
	return data, notes, nil
}

// notesOnSaved says what is wrong or odd in an edited file, with the line numbers that it now has. The warnings from
// before the edit are needed because an edit can hide one: a file no longer looks cut off once an entry follows the cut.
func notesOnSaved(path string, data []byte, before []error) (notes []string) {
	doc, err := ParseDocument(data)
	if err != nil {
		return []string{path + ": " + problem.Text(err)}
	}
	if faults := doc.Faults(); len(faults) > 0 {
		notes = append(notes, path+": "+faults[0].Note())
	}
	warnings := doc.Warnings()
	if len(warnings) < len(before) {
		warnings = before
	}
	for _, warning := range warnings {
		notes = append(notes, path+": "+problem.Text(warning))
	}
	return notes
}

// Shadows returns a note for each earlier file from which kubectl will take other contents for entries that were just
// written to path. If current is not "", it does the same for that current context.
func (l List) Shadows(path string, entries []Key, current string) (notes []string) {
	at := slices.Index(l.Paths(), path)
	own := l[at].Document
	for _, file := range l[:at] {
		if file.Document == nil {
			continue
		}
		var hidden []string
		for _, key := range entries {
			if body := file.Document.Body(key.Section, key.Name); file.Document.Entry(key.Section, key.Name) != nil &&
				(own == nil || !yamledit.Equal(body, own.Body(key.Section, key.Name))) {
				hidden = append(hidden, key.String())
			}
		}
		if len(hidden) > 0 {
			notes = append(notes, fmt.Sprintf("kubectl will use the %s of %s instead, as that file comes first in KUBECONFIG", problem.List(hidden, 3), file.Path))
		}
		if other := CurrentContext(file.Document); current != "" && other != "" {
			if other != current {
				notes = append(notes, fmt.Sprintf("kubectl stays on the context %q, which %s sets and which comes first in KUBECONFIG; "+
					"to switch, run %s", other, file.Path, useContextCommand(current)))
			}
			current = ""
		}
	}
	return notes
}

func useContextCommand(name string) shell.Line {
	command := shell.Command("kubectl", "config", "use-context")
	if name != "" && name[0] == '-' {
		command = command.Args("--")
	}
	return command.Args(name)
}
