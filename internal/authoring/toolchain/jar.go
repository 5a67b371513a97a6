package toolchain

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// normalizeJar writes a jar again with one time for all entries, in the order of their names.
func normalizeJar(name string) error {
	jar, err := zip.OpenReader(name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	// Readers that stream a jar expect the manifest first.
	rank := func(file *zip.File) string {
		if file.Name == "META-INF/" || file.Name == "META-INF/MANIFEST.MF" {
			return "0" + file.Name
		}
		return "1" + file.Name
	}
	files := slices.SortedStableFunc(slices.Values(jar.File), func(a, b *zip.File) int { return strings.Compare(rank(a), rank(b)) })
	var normal bytes.Buffer
	writer := zip.NewWriter(&normal)
	for _, file := range files {
		err = errors.Join(err, copyEntry(writer, file))
	}
	if err := errors.Join(err, writer.Close(), jar.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return writeFile(name, normal.Bytes(), 0o644)
}

func copyEntry(writer *zip.Writer, file *zip.File) error {
	from, err := file.Open()
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := writer.CreateHeader(&zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: time.Date(1980, 2, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		_, err = io.Copy(to, from)
	}
	return err
}
