package privatefile

import (
	"io/fs"
	"os"
)

// On Windows a new file takes its permissions from its folder.
func inheritOwner(string) {}

func keepOwner(_ *os.File, old fs.FileInfo) (fs.FileMode, error) { return old.Mode().Perm(), nil }

// IsOurs reports whether there is a file at path. On Windows each user has temporary files of their own.
func IsOurs(path string) bool {
	file, err := os.Lstat(path)
	return err == nil && file.Mode().IsRegular()
}

// canRenameOver is false for a read-only file, which Windows will not replace.
func canRenameOver(file fs.FileInfo) bool { return file.Mode().Perm()&0o200 != 0 }
