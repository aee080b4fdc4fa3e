package privatefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Names returns each name of a file, from path to the target of its last symbolic link, which need not exist.
// A loop of links ends the list, and opening the file then fails.
func Names(path string) (names []string) {
	for {
		// Not filepath.Dir, which would cancel a ".." against a folder that is a link.
		folder, base := filepath.Split(path)
		folder = realFolder(folder + ".")
		if path = filepath.Join(folder, base); slices.Contains(names, path) {
			return names
		}
		names = append(names, path)
		target, err := os.Readlink(path)
		if err != nil {
			return names
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
}

// RealPath follows every link on a path, as far as its folders exist.
func RealPath(path string) string {
	names := Names(path)
	return names[len(names)-1]
}

func realFolder(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(realFolder(filepath.Dir(path)), filepath.Base(path))
}

// MakeFolder makes a folder and those above it, where they are missing.
func MakeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Mkdir(path, 0o700)
	if err == nil {
		inheritOwner(path)
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
