package privatefile

import (
	"errors"
	"os"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// IsMountedAlone reports whether the file at a path with no links is itself a mount point, as it can be in a container
// on Linux. Nothing can be renamed over such a file.
func IsMountedAlone(path string) bool { return mountSource(path) != "" }

// CheckMount fails if the file at a path with no links is mounted from one that is gone. A mount holds on to the file
// that it was made with, so after the host has renamed another over that, a write succeeds and nobody else sees it.
func CheckMount(path string) error {
	if !strings.HasSuffix(mountSource(path), "//deleted") {
		return nil
	}
	return problem.New("the mount at "+path+" is of a file that has since been replaced or removed, so a change to it would be lost",
		"start the container again; to keep this from happening, mount the file's folder and not the file alone")
}

// mountSource returns the file that is mounted at path, as the kernel names it, or "". The last mount hides the others.
func mountSource(path string) (source string) {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	escaped := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`).Replace(path)
	for line := range strings.Lines(string(table)) {
		const root, mountPoint = 3, 4
		if fields := strings.Split(line, " "); len(fields) > mountPoint && fields[mountPoint] == escaped {
			source = fields[root]
		}
	}
	return source
}

// Overwrite writes data over a file, which a kill can leave half written. It adds any new end first, so that a full disk
// shows before an old byte has changed. It blanks the old end before it cuts that off, so that JSON is whole in between.
func Overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := file.Stat()
	if err != nil {
		return err
	}
	size := int64(len(data))
	shared := min(old.Size(), size)
	if _, err := file.WriteAt(data[shared:], shared); err != nil {
		return err
	}
	if _, err := file.WriteAt(append(data[:shared:shared], blanks(old.Size()-size)...), 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Sync())
}
