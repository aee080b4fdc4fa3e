package privatefile

import "io/fs"

// On Windows a new file takes its permissions from its folder.
func inheritOwner(string) {}

func copyOwner(string, fs.FileInfo) error { return nil }

// canRenameOver is false for a read-only file, which Windows will not replace.
func canRenameOver(file fs.FileInfo) bool { return file.Mode().Perm()&0o200 != 0 }
