package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// member is a file at the root of an archive. Nothing but its name and content is taken from the disk.
type member struct {
	path string
	mode fs.FileMode
}

// packer writes members to an archive of one format.
type packer func(io.Writer, []member) error

// fixedTime is every member's date. Zip cannot hold one before 1980.
var fixedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func writeArchive(path string, pack packer, members []member) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(pack(file, members), file.Close())
}

func tarGz(w io.Writer, members []member) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		content, err := os.ReadFile(m.path)
		if err != nil {
			return err
		}
		header := &tar.Header{Name: filepath.Base(m.path), Mode: int64(m.mode), Size: int64(len(content)), ModTime: fixedTime}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func zipped(w io.Writer, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		content, err := os.ReadFile(m.path)
		if err != nil {
			return err
		}
		header := &zip.FileHeader{Name: filepath.Base(m.path), Method: zip.Deflate, Modified: fixedTime}
		header.SetMode(m.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}
