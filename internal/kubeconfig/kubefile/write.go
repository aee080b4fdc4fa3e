package kubefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const (
	untouched    = "the file is as it was; "
	closeReaders = "close any program that has it open, and try again"
)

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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannot("create the folder of", path, err, "check the path and the permissions of the folders on it")
	}
	names, err := followLinks(path)
	if err != nil {
		return nil, cannot("follow", path, err, "check that the link leads to a folder that exists")
	}
	target := names[len(names)-1]
	mounted := isMountedAlone(target)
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
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if mounted {
		return overwrite(target, old, data)
	}
	return nil, replace(ctx, target, data)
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

// followLinks returns each name of a file, from path to the last link's target, which need not exist.
func followLinks(path string) ([]string, error) {
	var names []string
	for {
		// Not filepath.Dir, which would cancel a ".." against a folder that is a link.
		folder, base := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return nil, err
		}
		path = filepath.Join(folder, base)
		if slices.Contains(names, path) {
			return nil, errors.New("its links form a loop")
		}
		names = append(names, path)
		target, err := os.Readlink(path)
		if err != nil {
			return names, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
}

// replace puts data at path in one step. The caller holds the lock.
func replace(ctx context.Context, path string, data []byte) error {
	old, err := StatRegular(path)
	if err != nil {
		return err
	}
	if old != nil {
		// A rename would get around a file that was made read-only on purpose. A reader is for the rename to wait for.
		if probe, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			_ = probe.Close()
		} else if !isHeldOpen(err) {
			return cannot("write", path, err, untouched+"make it writable, or name another one")
		}
	}
	// The name is fixed, so that what a killed writer left is cleared by the next.
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".eksauth-new")
	_ = os.Remove(temporary)
	if err = writeNew(temporary, path, data, old); err == nil {
		err = privatefile.Rename(ctx, temporary, path)
		err = cannot("replace", path, err, untouched+closeReaders)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return err
	}
	syncFolder(filepath.Dir(path))
	return nil
}

// writeNew writes the temporary file that is to become path, with the old file's owner and mode.
func writeNew(temporary, path string, data []byte, old fs.FileInfo) error {
	const hint = untouched + "check the disk's free space and the folder's permissions"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return cannot("write", path, err, hint)
	}
	defer file.Close()
	if old != nil {
		mode, err := keepOwner(file, old)
		if err != nil {
			return cannot("keep the owner of", path, err, untouched+"run this as the file's owner")
		}
		if err := keepMode(file, mode); err != nil {
			return cannot("keep the permissions of", path, err, hint)
		}
	}
	if _, err := file.Write(data); err != nil {
		return cannot("write", path, err, hint)
	}
	if err := file.Sync(); err != nil {
		return cannot("write", path, err, hint)
	}
	return cannot("write", path, file.Close(), hint)
}

// keepMode asks for no needless change, which a file system with fixed modes would refuse.
func keepMode(file *os.File, mode fs.FileMode) error {
	if now, err := file.Stat(); err == nil && now.Mode().Perm() == mode {
		return nil
	}
	return file.Chmod(mode)
}
