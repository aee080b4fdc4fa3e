package kubefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// Read returns a file's bytes, within the size limit. For a missing file its error matches fs.ErrNotExist.
// It also fails for a file that a kill left half written.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if privatefile.IsHeldOpen(err) {
		return nil, cannot("read", path, err, privatefile.CloseReaders)
	} else if err != nil {
		return nil, cannot("read", path, err, "check the path and the file's permissions")
	}
	defer file.Close()
	data, err := yamledit.ReadAll(file)
	if errors.Is(err, yamledit.ErrLimit) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, cannot("read", path, err, "give the path of a file")
	}
	return data, checkNotCutShort(path, data)
}

// cannot words an error from the file system around the path that the user knows.
func cannot(verb, path string, err error, hint string) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return problem.WithHint(fmt.Errorf("cannot %s %s: %w", verb, path, err), "%s", hint)
}
