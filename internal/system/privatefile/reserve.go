package privatefile

import (
	"bytes"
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
	// draft takes the file's place by renaming, so that a reader finds the old content or the new. It is "" if the
	// file has to be written in place.
	draft string
}

// Reserve makes room to replace the file at path, or the one that it links to. The caller calls Release.
func Reserve(path string) (*Reservation, error) {
	r := &Reservation{path: followLinks(path)}
	removeStaleDrafts(r.path)
	old, err := os.Stat(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		r.draft, err = Draft(r.path, blanks(spareRoom))
		return r, err
	} else if err != nil {
		return nil, err
	} else if !old.Mode().IsRegular() {
		return nil, errors.New(r.path + " is not a plain file")
	}
	// A file that is mounted on its own can be read-only in a folder that is not.
	inPlace, inPlaceErr := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND, 0)
	if inPlaceErr == nil {
		defer inPlace.Close()
	} else if errors.Is(inPlaceErr, syscall.EROFS) || !canRenameOver(old) {
		return nil, inPlaceErr
	}
	if canRenameOver(old) {
		if r.draft, err = Draft(r.path, blanks(old.Size()+spareRoom)); err == nil {
			if err = copyOwner(r.draft, old); err == nil {
				return r, nil
			}
			r.Release()
		}
		if inPlaceErr != nil || !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return nil, err
		}
	}
	// Blanks after the JSON take the room, and mean nothing to a reader.
	_, err = inPlace.Write(blanks(spareRoom - old.Size()))
	return r, err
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

// Commit stores data. The file keeps its owner and its links.
func (r *Reservation) Commit(data []byte) error {
	if r.draft != "" {
		// Nothing cancels this: the data may be the only copy.
		if overwrite(r.draft, data) == nil && Rename(context.Background(), r.draft, r.path) == nil {
			r.draft = ""
			return nil
		}
		r.Release() // Nothing can be renamed over a file that is mounted on its own.
	}
	return overwrite(r.path, data)
}

// Release gives up the room. It does nothing after Commit.
func (r *Reservation) Release() {
	if r.draft != "" {
		_ = os.Remove(r.draft)
		r.draft = ""
	}
}

// overwrite writes JSON over a file. It shortens the file only afterwards, so that no other writer can take the room.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	old, err := file.Stat()
	if err == nil {
		_, err = file.Write(append(bytes.Clone(data), blanks(old.Size()-int64(len(data)))...))
	}
	if err == nil {
		err = errors.Join(file.Truncate(int64(len(data))), file.Sync())
	}
	return errors.Join(err, file.Close())
}

// CheckWritable fails if Reserve would. It makes no folder.
func CheckWritable(path string) error {
	path = followLinks(path)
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
