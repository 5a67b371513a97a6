// Package tartree moves trees of files through tar streams, to and from containers.
package tartree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Writer writes an archive that has every file's parent folders, one owner and
// one time. Its first error ends its work, and Close returns it.
type Writer struct {
	// UID and GID own what is written.
	UID, GID int

	archive *tar.Writer
	folders map[string]bool
	err     error
}

// NewWriter starts an archive.
func NewWriter(w io.Writer) *Writer {
	return &Writer{archive: tar.NewWriter(w), folders: map[string]bool{".": true}}
}

// Close ends the archive.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.archive.Close()
}

// Entry writes a member, of whose header it keeps the name, type, link, size and whether it may be run.
func (w *Writer) Entry(h tar.Header, content io.Reader) {
	name, mode := path.Clean(strings.TrimPrefix(h.Name, "/")), int64(0o644)
	if h.Typeflag == tar.TypeDir {
		if w.folders[name] {
			return
		}
		w.folders[name] = true
	}
	if h.Typeflag != tar.TypeReg || h.Mode&0o100 != 0 {
		mode = 0o755
	}
	if w.Folder(path.Dir(name)); w.err != nil {
		return
	}
	// Zip files, which builds make, cannot hold a time before 1980.
	when := time.Date(1980, 1, 1, 0, 0, 1, 0, time.UTC)
	w.err = w.archive.WriteHeader(&tar.Header{Name: name, Typeflag: h.Typeflag, Linkname: h.Linkname, Size: h.Size, Mode: mode, Uid: w.UID, Gid: w.GID, ModTime: when})
	if w.err == nil && h.Size > 0 {
		_, w.err = io.CopyN(w.archive, content, h.Size)
	}
}

// Folder writes a folder.
func (w *Writer) Folder(name string) { w.Entry(tar.Header{Name: name, Typeflag: tar.TypeDir}, nil) }

// Text writes a file.
func (w *Writer) Text(name, text string) {
	w.Entry(tar.Header{Name: name, Typeflag: tar.TypeReg, Size: int64(len(text))}, strings.NewReader(text))
}

// Link writes a symbolic link.
func (w *Writer) Link(name, target string) {
	w.Entry(tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}, nil)
}

// Copy writes one file, link or empty folder of this machine.
func (w *Writer) Copy(name, file string) {
	if w.err == nil {
		if err := w.copyFile(name, file); err != nil {
			w.err = err
		}
	}
}

func (w *Writer) copyFile(name, file string) error {
	info, err := os.Lstat(file)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		w.Folder(name)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		w.Link(name, filepath.ToSlash(target))
		return err
	case info.Mode().IsRegular():
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		mode := int64(info.Mode().Perm())
		if runtime.GOOS == "windows" { // which cannot tell a script from other files
			mode = 0o755
		}
		w.Entry(tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: mode, Size: info.Size()}, content)
	}
	return nil
}

// Tree writes a folder of this machine with all that it holds.
func (w *Writer) Tree(name, dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err == nil {
		err = filepath.WalkDir(dir, func(file string, _ fs.DirEntry, err error) error {
			w.Copy(name+filepath.ToSlash(strings.TrimPrefix(file, dir)), file)
			return err
		})
	}
	if w.err == nil {
		w.err = err
	}
}

// Extract unpacks an archive into a folder, which it makes, and writes nothing outside that.
func Extract(archive io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for r := tar.NewReader(archive); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read the archive: %w", err)
		}
		if err := extract(root, h, r); err != nil {
			return fmt.Errorf("cannot unpack %q: %w", h.Name, err)
		}
	}
}

func extract(root *os.Root, h *tar.Header, content io.Reader) error {
	name := filepath.FromSlash(path.Clean(h.Name))
	switch h.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(h.Linkname, name)
	case tar.TypeLink:
		return root.Link(filepath.FromSlash(h.Linkname), name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fs.FileMode(h.Mode&0o755|0o644))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return errors.New("it is no file, folder or link")
}
