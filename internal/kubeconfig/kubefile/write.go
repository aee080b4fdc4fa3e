package kubefile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const untouched = "the file is as it was; "

func readAndChange(path string, change func([]byte) ([]byte, error)) (old, data []byte, err error) {
	if old, err = Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if data, err = change(old); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return old, data, nil
}

// Preview returns what Rewrite would write. It takes no lock and creates nothing.
func Preview(path string, change func([]byte) ([]byte, error)) ([]byte, error) {
	_, data, err := readAndChange(path, change)
	return data, err
}

// Rewrite reads a file, passes it through change and saves the result, all under the file's lock.
// A missing file reads as empty. Whatever goes wrong, the file is either as it was or wholly new.
// The exception is a file that is mounted on its own, of which a copy is kept instead. The notes then say where.
func Rewrite(ctx context.Context, path string, change func(old []byte) ([]byte, error)) (notes []string, err error) {
	if _, err := StatRegular(path); err != nil {
		return nil, err
	}
	if err := privatefile.MakeFolder(filepath.Dir(path)); err != nil {
		return nil, cannot("create the folder of", path, err, "check the path and the permissions of the folders on it")
	}
	names := privatefile.Names(path)
	target := names[len(names)-1]
	mounted := privatefile.IsMountedAlone(target)
	// kubectl locks whichever name it was given, so a link and its target both need a lock.
	for _, name := range names {
		unlock, err := lock(ctx, name, defaultPatience)
		if mounted && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
			continue // Where no lock file can be made, kubectl cannot write either.
		} else if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if mounted {
		unlock, err := lockMounted(ctx, target)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}

	old, data, err := readAndChange(path, change)
	if err != nil || bytes.Equal(data, old) {
		return nil, err
	}
	if err := cmp.Or(ctx.Err(), checkWritable(target)); err != nil {
		return nil, err
	}
	if mounted {
		return overwrite(target, old, data)
	}
	err = privatefile.Replace(ctx, target, data)
	return nil, cannot("write", target, err, untouched+cmp.Or(problem.Hint(err), "check the disk's free space and the folder's permissions"))
}

// StatRegular returns nil for a missing file. It refuses what a rename must not replace, such as /dev/null.
func StatRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, cannot("read", path, err, "check the path and the permissions of the folders on it")
	case !info.Mode().IsRegular():
		return nil, problem.New(path+" is a folder, pipe or device", "give the path of an ordinary file")
	}
	return info, nil
}

// checkWritable refuses a file that was made read-only on purpose, which a rename would get around.
func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		return file.Close()
	}
	if errors.Is(err, fs.ErrNotExist) || privatefile.IsHeldOpen(err) { // A reader is for the rename to wait for.
		return nil
	}
	return cannot("write", path, err, untouched+"make it or its mount writable, or name another one")
}
