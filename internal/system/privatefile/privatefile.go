// Package privatefile writes and locks files that hold secrets and that a user's processes share.
//
// What root makes in another user's folder, as under sudo, is given to that user, who could not read it otherwise.
package privatefile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file by renaming, so a reader finds the old content or the new. Only the owner can read it, or
// enter any folder made for it. It does not sync: a session lost in a crash can be had again.
func Write(path string, data []byte) error {
	draft, err := Draft(path, data)
	if err != nil {
		return err
	}
	// Nothing cancels this: the data may be the only copy of a new refresh token.
	if err = Rename(context.Background(), draft, path); err != nil {
		_ = os.Remove(draft)
	}
	return err
}

const draftExtension = ".eksauth-tmp"

// Draft writes a new owner-only file beside path, and returns its name. The caller renames or removes it.
func Draft(path string, data []byte) (string, error) {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*"+draftExtension)
	if err != nil {
		return "", err
	}
	inheritOwner(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// Open opens a file for reading and writing. If there is none, it makes an owner-only one.
func Open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	path = followLinks(path)
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		inheritOwner(path)
	}
	return file, err
}

// Remove removes a file, if there is one. Given a link, it removes the file and keeps the link for the next one.
func Remove(path string) error {
	if err := os.Remove(followLinks(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Mkdir(path, 0o700)
	if err == nil {
		inheritOwner(path)
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// followLinks returns the file that a symbolic link leads to, which need not exist. Any other path is its own file.
func followLinks(path string) string {
	const mostLinks = 40 // As in Linux. Opening a loop then fails.
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}
