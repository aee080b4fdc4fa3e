package kubefile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// A file that is mounted into a container on its own cannot be renamed over, so it is written in place. Its folder
// belongs to the container, and may not be writable.

// lockMounted takes the system's lock on the file itself. Unlike <path>.lock, every container that mounts the file sees it.
func lockMounted(ctx context.Context, path string) (unlock func(), err error) {
	unlock, heldByAnother := privatefile.Lock(ctx, path, defaultPatience.queue)
	if heldByAnother {
		return nil, problem.New(path+" is locked by another program", "try again once that has finished")
	}
	return unlock, nil
}

// overwrite keeps a copy of old, and then writes data over it. It returns a note that says where the copy is.
func overwrite(path string, old, data []byte) (notes []string, err error) {
	copyPath, err := keepCopy(path, old)
	if err != nil {
		return nil, cannot("keep a copy of", path, err, untouched+"make its folder or TMPDIR writable, or mount its folder instead")
	}
	if err := privatefile.Overwrite(path, data); err != nil {
		hint := untouched + "check the disk's free space"
		if privatefile.Overwrite(path, old) != nil {
			hint = "the file may be damaged; restore it from " + copyPath
		}
		return nil, cannot("write", path, err, hint)
	}
	return []string{fmt.Sprintf("%s is mounted on its own, so it was written in place; a copy of the old file is in %s", path, copyPath)}, nil
}

// keepCopy saves data in an owner-only file, in the first place that can take one.
func keepCopy(path string, data []byte) (copyPath string, err error) {
	for _, copyPath = range copyPaths(path) {
		if err = privatefile.Write(copyPath, data); err == nil {
			break
		}
	}
	return copyPath, err
}

// copyPaths returns the places for a file's copy: beside it, and among the temporary files, which all users share.
func copyPaths(path string) []string {
	beside, digest := path+".eksauth-backup", sha256.Sum256(fmt.Append(nil, os.Getuid(), path))
	return []string{beside, filepath.Join(os.TempDir(), fmt.Sprintf("%s-%x", filepath.Base(beside), digest[:8]))}
}
