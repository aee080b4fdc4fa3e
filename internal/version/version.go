// Package version reports which release of eksauth is running.
package version

import (
	"runtime/debug"
	"strings"
)

// stamped is set by the linker in builds made by make.
var stamped string

// development is the version of a build that has no other. It equals the version in schema.json.
const development = "0.1.0"

// String returns the semantic version, without a leading "v".
func String() string {
	if stamped != "" {
		return strings.TrimPrefix(stamped, "v")
	}
	// `go install …@v1.2.3` records the module's version. An untagged commit's v0.0.0-… names no release.
	if info, ok := debug.ReadBuildInfo(); ok {
		if v, tagged := strings.CutPrefix(info.Main.Version, "v"); tagged && !strings.HasPrefix(v, "0.0.0-") {
			return v
		}
	}
	return development
}
