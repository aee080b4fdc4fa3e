package kubefile

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// hold keeps a new lock file. It is closed at once, since Windows cannot remove an open file.
func hold(file *os.File) (unlock func()) {
	_ = file.Close()
	return func() { _ = os.Remove(file.Name()) }
}

// removeIfAbandoned leaves every lock to the user: nothing here tells whether its holder lives.
func removeIfAbandoned(string) bool { return false }

// isBeingRemoved allows for Windows denying access to a name for a moment while its file goes.
func isBeingRemoved(err error, waited time.Duration) bool {
	return errors.Is(err, fs.ErrPermission) && waited < 2*time.Second
}

// keepOwner has nothing to copy: a new file gets its folder's access rules.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

// syncFolder does nothing, as Windows cannot sync a folder.
func syncFolder(string) {}
