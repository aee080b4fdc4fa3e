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
		_ = copyOwner(path, folder)
	}
}

// copyOwner gives a file of ours the owner and group of another. The group of an owner-only file matters to nobody,
// so only the owner has to be kept.
func copyOwner(path string, from fs.FileInfo) error {
	want := from.Sys().(*syscall.Stat_t)
	if err := os.Lchown(path, int(want.Uid), int(want.Gid)); err != nil && int(want.Uid) != os.Geteuid() {
		return err
	}
	return nil
}

// canRenameOver is false for a file with a hard link, which would be left with the old content.
func canRenameOver(file fs.FileInfo) bool { return file.Sys().(*syscall.Stat_t).Nlink <= 1 }
