// Package privatefile writes and locks files that hold secrets and that a user's processes share. It is the one writer
// of kubeconfigs, logins and the cache, and the one place that knows about links, owners and mounts.
//
// Only its owner can read a new file, or enter a folder that is made for it. What root makes in another user's folder,
// as under sudo, is given to that user, who could not read it otherwise.
package privatefile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Write puts a new owner-only file at path in one step, so a reader finds the old content or the new. It returns once
// the file is on the disk.
func Write(path string, data []byte) error {
	return writeSynced(context.Background(), path, draftName(path), data, nil)
}

// WriteUnsynced is Write for what can be had again after a power cut, such as a cached session.
func WriteUnsynced(path string, data []byte) error {
	draft, err := Draft(path, data)
	if err != nil {
		return err
	}
	return putInPlace(context.Background(), draft, path)
}

// Replace is Write for a file of the user's own, which keeps its owner, group and mode. The caller holds a lock on it.
func Replace(ctx context.Context, path string, data []byte) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Under a lock the draft's name can be fixed, so that what a killed writer left is cleared by the next.
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".eksauth-new")
	_ = os.Remove(draft)
	return writeSynced(ctx, path, draft, data, old)
}

func writeSynced(ctx context.Context, path, draft string, data []byte, old fs.FileInfo) error {
	err := create(draft, data, func(file *os.File) error { return cmp.Or(keepOwnerAndMode(file, old), file.Sync()) })
	if err == nil {
		err = putInPlace(ctx, draft, path)
	}
	if err != nil {
		return err
	}
	// Windows and some file systems cannot sync a folder. By now the change is made, so a failure is not reported.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// keepOwnerAndMode makes a file like the old one, if there is one.
func keepOwnerAndMode(file *os.File, old fs.FileInfo) error {
	if old == nil {
		return nil
	}
	mode, err := keepOwner(file, old)
	if err != nil {
		return problem.WithHint(err, "run this as the file's owner")
	}
	if now, err := file.Stat(); err == nil && now.Mode().Perm() == mode {
		return nil // A file system with fixed modes would refuse even a needless change.
	}
	return file.Chmod(mode)
}

const draftExtension = ".eksauth-tmp"

func draftName(path string) string { return path + "." + rand.Text()[:10] + draftExtension }

// Draft writes a new owner-only file beside path, and returns its name. The caller renames or removes it.
func Draft(path string, data []byte) (string, error) {
	draft := draftName(path)
	return draft, create(draft, data, nil)
}

// create writes a new owner-only file, and lets finish, if given, work on it. After an error there is no file.
func create(path string, data []byte, finish func(*os.File) error) error {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	inheritOwner(path)
	if _, err = file.Write(data); err == nil && finish != nil {
		err = finish(file)
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// Open opens a file for reading and writing. If there is none, it makes an owner-only one.
func Open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	path = RealPath(path)
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		inheritOwner(path)
	}
	return file, err
}

// Remove removes a file, if there is one. Given a link, it removes the file and keeps the link for the next one.
func Remove(path string) error {
	if err := os.Remove(RealPath(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
