//go:build unix

package kubefile

import (
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

func hostName() string {
	host, _ := os.Hostname()
	return host
}

// signature is what our lock files hold; kubectl's are empty. It has the host's name because an
// advisory lock may not be visible from another machine that shares the folder.
func signature() string { return "eksauth on " + hostName() + "\n" }

// tryLock creates a lock file, or fails with fs.ErrExist. The file is signed and under the kernel's lock,
// which ends when this process does, so that the next run can tell a killed writer from a slow one.
func tryLock(name string) (unlock func(), err error) {
	if _, err := os.Lstat(name); err == nil {
		return nil, fs.ErrExist
	}
	file, err := linkSignedLock(name)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		// Some file systems have no hard links or no advisory locks.
		if file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil && takeKernelLock(file) == nil {
			_, _ = file.WriteString(signature()) // Unsigned, it is still a lock.
		}
	}
	if err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(name)
		_ = file.Close()
	}, nil
}

// linkSignedLock signs a draft and then gives it the lock's name, so that no kill can leave an unsigned lock.
// The draft's name is fixed, so that one which a killed writer left is used up by the next.
func linkSignedLock(name string) (*os.File, error) {
	draft := filepath.Join(filepath.Dir(name), "."+filepath.Base(name)+".eksauth-"+url.PathEscape(hostName()))
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err = takeKernelLock(file); errors.Is(err, syscall.EWOULDBLOCK) || !hasName(file, draft) {
		_ = file.Close()
		return nil, fs.ErrExist // Another writer is using this draft, or just did.
	}
	if err == nil {
		_, err = file.WriteString(signature())
	}
	if err == nil {
		err = os.Link(draft, name)
	}
	_ = os.Remove(draft)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func takeKernelLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// hasName reports whether name still leads to an open file, and that is an ordinary one.
func hasName(file *os.File, name string) bool {
	opened, errOpened := file.Stat()
	named, errNamed := os.Lstat(name)
	return errOpened == nil && errNamed == nil && opened.Mode().IsRegular() && os.SameFile(opened, named)
}

// removeIfAbandoned removes a lock of ours whose holder has died, and no other.
func removeIfAbandoned(name string) bool {
	file, err := os.OpenFile(name, os.O_RDWR|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if !hasName(file, name) {
		return false
	}
	text, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil || string(text) != signature() || takeKernelLock(file) != nil {
		return false
	}
	// The holder may have finished in the meantime, and the name may now be another's lock.
	return hasName(file, name) && os.Remove(name) == nil
}

func isBeingRemoved(error, time.Duration) bool { return false }
