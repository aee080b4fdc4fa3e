// Package version reports which release of eksauth is running.
package version

import (
	"runtime/debug"
	"strings"
)

// stamped is set by the linker in builds made by make.
var stamped string

// development is the version of a build that has no other. It equals the version in schema.json.
const development = "0.4.0"

// String returns the semantic version, without a leading "v".
func String() string {
	if stamped != "" {
		return strings.TrimPrefix(stamped, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && isRelease(info.Main.Version) {
		return info.Main.Version[1:] // as after `go install …@v1.2.3`
	}
	return development
}

// isRelease reports whether a module version is a tag. Go gives any other commit a version that ends
// in its time and hash, or in +dirty, and no SDK asks for a plugin of that version.
func isRelease(version string) bool {
	const stampAndHash = len("20300131120000-0123456789ab")
	tail := version[max(0, len(version)-stampAndHash):]
	stamp, _, _ := strings.Cut(tail, "-")
	isCommit := len(stamp) == len("20300131120000") && strings.Trim(stamp, "0123456789") == ""
	return strings.HasPrefix(version, "v") && !strings.Contains(version, "+") && !isCommit
}
