package privatefile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// spareRoom is how much longer than the old content the new may be. A login is a few KiB in all.
const spareRoom = 16 << 10

// Reservation is room on disk for the next content of a JSON file. It is for content that can be had only once, such
// as a new refresh token: whatever would keep it from being stored is found before it is asked for.
type Reservation struct {
	path string
	// draft takes the file's place by renaming. It is "" if the file has to be written in place.
	draft string
}

// Reserve makes room to replace the file at path, or the one that it links to. The caller calls Release.
func Reserve(path string) (*Reservation, error) {
	r := &Reservation{path: RealPath(path)}
	removeStaleDrafts(r.path)
	old, err := os.Stat(r.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.draft, err = Draft(r.path, blanks(spareRoom))
		return r, err
	case err != nil:
		return nil, err
	case !old.Mode().IsRegular():
		return nil, errors.New(r.path + " is not a plain file")
	case canRenameOver(old) && !IsMountedAlone(r.path):
		r.draft = draftName(r.path)
		err := create(r.draft, blanks(old.Size()+spareRoom), func(file *os.File) error {
			_, err := keepOwner(file, old) // The mode stays owner-only, whatever the old one was.
			return err
		})
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return r, err
		}
		r.draft = ""
	}
	if err := CheckMount(r.path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	// Blanks after the JSON take the room, and mean nothing to a reader.
	_, err = file.Write(blanks(spareRoom - old.Size()))
	return r, errors.Join(err, file.Close())
}

// removeStaleDrafts removes what a killed process left beside path.
func removeStaleDrafts(path string) {
	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), filepath.Base(path)+".") || filepath.Ext(file.Name()) != draftExtension {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour && info.Mode().IsRegular() {
			_ = os.Remove(filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
}

func blanks(n int64) []byte { return bytes.Repeat([]byte(" "), int(max(n, 0))) }

// Commit stores data. The file keeps its owner and its links. Nothing cancels this, since data may be the only copy.
func (r *Reservation) Commit(data []byte) error {
	if r.draft != "" && Overwrite(r.draft, data) == nil && putInPlace(context.Background(), r.draft, r.path) == nil {
		return nil
	}
	r.Release()
	return cmp.Or(Overwrite(r.path, data), CheckMount(r.path))
}

// Release gives up the room. It does nothing after Commit.
func (r *Reservation) Release() {
	if r.draft != "" {
		_ = os.Remove(r.draft)
	}
}

// CheckWritable fails if Reserve would. It makes no folder.
func CheckWritable(path string) error {
	path = RealPath(path)
	for folder := filepath.Dir(path); folder != path; folder = filepath.Dir(path) {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path = folder
	}
	r, err := Reserve(path)
	if err == nil {
		r.Release()
	}
	return err
}
