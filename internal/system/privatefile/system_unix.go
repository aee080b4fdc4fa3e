//go:build unix

package privatefile

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// inheritOwner gives what root has just made to the owner of its folder. Where even root may not, it stays root's.
func inheritOwner(path string) {
	if os.Geteuid() != 0 {
		return
	}
	if folder, err := os.Stat(filepath.Dir(path)); err == nil {
		owner := folder.Sys().(*syscall.Stat_t)
		_ = os.Lchown(path, int(owner.Uid), int(owner.Gid))
	}
}

// keepOwner gives file the old one's owner and group, and returns the mode that it should have.
func keepOwner(file *os.File, old fs.FileInfo) (fs.FileMode, error) {
	mode := old.Mode().Perm()
	now, err := file.Stat()
	if err != nil {
		return 0, err
	}
	have, want := now.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if have.Uid == want.Uid && have.Gid == want.Gid {
		return mode, nil
	}
	if err = file.Chown(int(want.Uid), int(want.Gid)); err != nil && have.Uid == want.Uid {
		return modeForAnyGroup(mode), nil // Only a group's members may give a file to it.
	}
	return mode, err
}

// modeForAnyGroup leaves the group and everyone else only what both had, so that nobody gains by a change of group.
func modeForAnyGroup(mode fs.FileMode) fs.FileMode {
	both := mode >> 3 & mode & 0o7
	return mode&0o700 | both<<3 | both
}

// IsOurs reports whether there is a file at path that this user could have written. Among the temporary files, another
// user can put one of any name.
func IsOurs(path string) bool {
	file, err := os.Lstat(path)
	folder, folderErr := os.Stat(filepath.Dir(path))
	if err != nil || folderErr != nil || !file.Mode().IsRegular() {
		return false
	}
	owner := file.Sys().(*syscall.Stat_t).Uid
	return int(owner) == os.Geteuid() || owner == folder.Sys().(*syscall.Stat_t).Uid
}

// canRenameOver is false for a file with a hard link, which would be left with the old content.
func canRenameOver(file fs.FileInfo) bool { return file.Sys().(*syscall.Stat_t).Nlink <= 1 }
