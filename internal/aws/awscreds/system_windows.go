package awscreds

import (
	"io/fs"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// isPrivate cannot tell from a mode on Windows. The cache is under %LocalAppData%, and inherits its access list.
func isPrivate(fs.FileInfo) bool { return true }

// expandPercents expands each %NAME% that is set.
func expandPercents(path string) string {
	if expanded, err := registry.ExpandString(path); err == nil {
		return expanded
	}
	return path
}

// splitCommand splits a credential_process as the AWS CLI does.
func splitCommand(line string) ([]string, error) { return windows.DecomposeCommandLine(line) }
