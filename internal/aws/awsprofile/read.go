package awsprofile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	// MaxFileBytes is the limit for one file. It is over fifty times a config file of a thousand profiles.
	MaxFileBytes = 16 << 20
	// coarsestFileTime is the longest that a file system takes to give a changed file another time.
	coarsestFileTime = 2 * time.Second
)

// reading is a file as it was last read. The thousands of profiles of one sync share it.
type reading struct {
	file File
	data []byte
	info fs.FileInfo
	// wasOld means that the file's time was well in the past when it was read, so any later change shows in its time.
	wasOld bool
}

func (r reading) holdsFor(info fs.FileInfo) bool {
	return r.wasOld && os.SameFile(r.info, info) && r.info.ModTime().Equal(info.ModTime()) && r.info.Size() == info.Size() && r.info.Mode() == info.Mode()
}

var readings struct {
	sync.Mutex
	byPath map[string]reading
}

// ReadFile reads the file at path. It fails if the AWS CLI would refuse the file, or if it is too long.
func ReadFile(path string) (File, error) {
	now := time.Now()
	info, err := os.Stat(path)
	switch {
	case err != nil || info.Mode()&fs.ModeCharDevice != 0:
		// In a container, HOME is often a folder that the user cannot even enter.
		return File{Path: path}, nil
	case !info.Mode().IsRegular():
		return skipped(path, errors.New(path+" is not a plain file")), nil
	case info.Size() > MaxFileBytes:
		return File{Path: path}, problem.New(path+" is over the limit of 16 MiB", "check that it is an AWS config or credentials file")
	}
	readings.Lock()
	defer readings.Unlock()
	last, known := readings.byPath[path]
	if last.holdsFor(info) {
		return last.file, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return skipped(path, err), nil
	}
	if !known || !bytes.Equal(data, last.data) {
		// Without a byte order mark, the bytes pass through, so a comment may be in any code page.
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return File{Path: path}, fmt.Errorf("reading %s: %w", path, err)
		}
		if last.file, err = parse(path, string(text)); err != nil {
			return File{Path: path}, err
		}
		last.data = data
	}
	last.info, last.wasOld = info, now.Sub(info.ModTime()) > coarsestFileTime
	if readings.byPath == nil {
		readings.byPath = map[string]reading{}
	}
	readings.byPath[path] = last
	return last.file, nil
}

func skipped(path string, cause error) File {
	return File{Path: path, Skipped: problem.WithHint(fmt.Errorf("reading the AWS settings: %w", cause),
		"make it a file that you can read, or name another in AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE")}
}
