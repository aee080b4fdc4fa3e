package kubefile

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// deleteOnClose is FILE_FLAG_DELETE_ON_CLOSE.
const deleteOnClose = 0x04000000

// tryLock creates a lock file, or fails with fs.ErrExist. Windows removes it when it is closed, as by a kill.
func tryLock(name string) (unlock func(), err error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|deleteOnClose, 0o600)
	if err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

// removeIfAbandoned has nothing to do, as no lock of ours outlives its holder.
func removeIfAbandoned(string) bool { return false }

// isBeingRemoved allows for Windows denying access to a name for a moment while its file goes.
func isBeingRemoved(err error, waited time.Duration) bool {
	return errors.Is(err, fs.ErrPermission) && waited < 2*time.Second
}
