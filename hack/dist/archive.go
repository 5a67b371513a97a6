package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// modified is fixed, so that one commit always gives the same archives. Zip has no earlier year.
var modified = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

func packTar(w io.Writer, files []file) error {
	compressed := gzip.NewWriter(w)
	archive := tartree.NewWriter(compressed)
	archive.Modified = modified
	for _, f := range files {
		archive.Entry(tar.Header{Name: f.name, Typeflag: tar.TypeReg, Mode: int64(f.mode), Size: int64(len(f.data))}, bytes.NewReader(f.data))
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
