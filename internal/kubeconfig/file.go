package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
)

// File is one kubeconfig of a List.
type File struct {
	// Path is "" for a kubeconfig that is in no file.
	Path string
	// Document is nil if the file cannot be read or parsed, and Err then says why.
	Document *Document
	Err      error
	// Missing is set if there is no file at Path. To kubectl, that is an empty kubeconfig.
	Missing bool

	// Data is the text as it was read.
	Data []byte
	// siblings are the other files in KUBECONFIG, if this file was named on its own and KUBECONFIG lists it too.
	siblings List
}

// Load reads a kubeconfig, and fails exactly where kubectl does or at a limit. Even then it returns all that it could read.
func Load(path string, data []byte) (File, error) {
	file := parseFile(path, data)
	return file, file.fault()
}

func parseFile(path string, data []byte) File {
	file := File{Path: path, Data: data}
	doc, err := ParseDocument(data)
	file.Document, file.Err = doc, file.withPath(err)
	return file
}

func readFile(path string) File {
	data, err := kubefile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{Path: path, Err: err, Data: data}
	}
	file := parseFile(path, data)
	file.Missing, file.Err = err != nil, kubefile.WithBackupHint(file.Err, path)
	return file
}

// readOrdinaryFile leaves a pipe unread, since it can be read only once and cannot be edited.
func readOrdinaryFile(path string) File {
	if _, err := kubefile.StatRegular(path); err != nil {
		return File{Path: path, Err: err}
	}
	return readFile(path)
}

// fault returns the first reason why kubectl cannot load the file.
func (f File) fault() error {
	if f.Document == nil {
		return f.Err
	}
	_, err := f.Document.Config()
	return f.withPath(err)
}

// Warnings lists what kubectl loads in the file, though it is seldom meant.
func (f File) Warnings() (warnings []error) {
	if f.Document == nil {
		return nil
	}
	for _, warning := range f.Document.Warnings() {
		warnings = append(warnings, f.withPath(warning))
	}
	return warnings
}

func (f File) withPath(err error) error {
	if err == nil || f.Path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}
