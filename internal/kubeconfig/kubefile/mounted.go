package kubefile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// A file that is mounted into a container on its own cannot be renamed over, so it is written in place. Its folder
// belongs to the container, and may not be writable.

// lockMounted takes the system's lock on the file itself. Unlike <path>.lock, every container that mounts the file sees it.
func lockMounted(ctx context.Context, path string) (unlock func(), err error) {
	unlock, heldByAnother := privatefile.Lock(ctx, path, defaultPatience.queue)
	if heldByAnother {
		return nil, problem.New(path+" is locked by another program", "try again once that has finished")
	}
	return unlock, nil
}

// overwrite keeps a copy of old, and then writes data over it. It returns a note that says where the copy is.
func overwrite(path string, old, data []byte) (notes []string, err error) {
	if err := privatefile.CheckMount(path); err != nil {
		return nil, err
	}
	kept, err := keepCopy(path, old, data)
	if err != nil {
		return nil, cannot("keep a copy of", path, err, untouched+"make its folder or TMPDIR writable, or mount its folder instead")
	}
	err = privatefile.Overwrite(path, data)
	if err != nil && privatefile.Overwrite(path, old) != nil {
		return nil, cannot("write", path, err, "the file may be damaged; "+kept.howToRestore(path))
	}
	kept.endWrite()
	// The host may have replaced the file in the meantime.
	if err = cmp.Or(cannot("write", path, err, untouched+"check the disk's free space"), privatefile.CheckMount(path)); err != nil {
		return nil, err
	}
	return []string{fmt.Sprintf("%s is mounted on its own, so it was written in place; a copy of the old file is in %s", path, kept)}, nil
}
