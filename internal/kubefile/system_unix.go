//go:build unix

package kubefile

import (
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// signature is what our lock files hold; kubectl's are empty. It has the host's name because an
// advisory lock may not be visible from another machine that shares the folder.
func signature() string {
	host, _ := os.Hostname()
	return "eksauth on " + host + "\n"
}

// hold keeps a new lock file. It also takes the kernel's lock on it, which ends when this process
// does, so that the next run can tell a killed writer from a slow one.
func hold(file *os.File) (unlock func()) {
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_, _ = file.WriteString(signature()) // Unsigned, it is still a lock.
	}
	return func() {
		_ = os.Remove(file.Name())
		_ = file.Close()
	}
}

// removeIfAbandoned removes a lock of ours whose holder has died, and no other.
func removeIfAbandoned(name string) bool {
	file, err := os.OpenFile(name, os.O_RDWR|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil || !opened.Mode().IsRegular() {
		return false
	}
	text, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil || string(text) != signature() || syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	// The holder may have finished in the meantime, and the name may now be another's lock.
	named, err := os.Lstat(name)
	return err == nil && os.SameFile(opened, named) && os.Remove(name) == nil
}

func isBeingRemoved(error, time.Duration) bool { return false }

func keepOwner(file *os.File, old fs.FileInfo) error {
	now, err := file.Stat()
	if err != nil {
		return err
	}
	have, want := now.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if have.Uid == want.Uid && have.Gid == want.Gid {
		return nil
	}
	return file.Chown(int(want.Uid), int(want.Gid))
}

// syncFolder makes a rename last through a power cut. Some file systems cannot, and by then the
// change is made, so a failure is not reported.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
