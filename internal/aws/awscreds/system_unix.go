//go:build unix

package awscreds

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
)

// isPrivate reports whether a file is this user's and closed to everyone else.
func isPrivate(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}

// expandPercents leaves a path alone: %NAME% is a variable on Windows only.
func expandPercents(path string) string { return path }

// splitCommand splits a credential_process as the AWS CLI does.
func splitCommand(line string) ([]string, error) { return awsprofile.SplitPOSIX(line) }
