package kubefile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// A file that is mounted into a container on its own cannot be renamed over, so it is written in place. Its folder
// belongs to the container, and may not be writable.

// isMountedAlone reports whether the file at a path with no links is itself a mount point. Only Linux has such files.
func isMountedAlone(path string) bool {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	escaped := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`).Replace(path)
	for line := range strings.Lines(string(table)) {
		const mountPoint = 4
		if fields := strings.Split(line, " "); len(fields) > mountPoint && fields[mountPoint] == escaped {
			return true
		}
	}
	return false
}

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
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, cannot("write", path, err, untouched+"mount it so that it is writable, or name another one")
	}
	defer file.Close()
	copyPath, err := keepCopy(path, old)
	if err != nil {
		return nil, cannot("keep a copy of", path, err, untouched+"make its folder or TMPDIR writable, or mount its folder instead")
	}
	if err := writeOver(file, len(old), data); err != nil {
		hint := untouched + "check the disk's free space"
		if writeOver(file, len(old), old) != nil {
			hint = "the file may be damaged; restore it from " + copyPath
		}
		return nil, cannot("write", path, err, hint)
	}
	return []string{fmt.Sprintf("%s is mounted on its own, so it was written in place; a copy of the old file is in %s", path, copyPath)}, nil
}

// keepCopy saves data in an owner-only file beside path or, if that folder cannot take one, among the temporary files.
func keepCopy(path string, data []byte) (copyPath string, err error) {
	copyPath = path + ".eksauth-backup"
	_ = os.Remove(copyPath)
	file, err := os.OpenFile(copyPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		if file, err = os.CreateTemp("", filepath.Base(copyPath)+"-"); err != nil {
			return "", err
		}
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}

// writeOver makes a file of oldSize bytes hold data. It adds any new end first, so that a full disk shows before an old
// byte has changed.
func writeOver(file *os.File, oldSize int, data []byte) error {
	shared := min(oldSize, len(data))
	if _, err := file.WriteAt(data[shared:], int64(shared)); err != nil {
		return err
	}
	if _, err := file.WriteAt(data[:shared], 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}
