// Package tartree writes trees of files as tar streams that are the same on every machine, and reads them back.
package tartree

import (
	"archive/tar"
	"cmp"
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
	// Modified is the time of every member.
	Modified time.Time

	archive *tar.Writer
	folders map[string]bool
	err     error
}

// NewWriter starts an archive.
func NewWriter(w io.Writer) *Writer {
	// Zip files, which builds make, cannot hold a time before 1980.
	modified := time.Date(1980, 1, 1, 0, 0, 1, 0, time.UTC)
	return &Writer{Modified: modified, archive: tar.NewWriter(w), folders: map[string]bool{".": true}}
}

// Close ends the archive.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.archive.Close()
}

// Entry writes a member, of whose header it keeps the name, type, link and size,
// whether a file may be run, and whether a folder is a shared one like /tmp.
func (w *Writer) Entry(h tar.Header, content io.Reader) {
	name := path.Clean(strings.TrimPrefix(h.Name, "/"))
	if h.Typeflag == tar.TypeDir && w.folders[name] {
		return
	}
	w.Folder(path.Dir(name))
	if w.err != nil {
		return
	}
	if h.Typeflag == tar.TypeDir {
		w.folders[name] = true
		name += "/"
	}
	w.err = w.archive.WriteHeader(&tar.Header{
		Name: name, Typeflag: h.Typeflag, Linkname: h.Linkname, Size: h.Size, Mode: usualMode(h), Uid: w.UID, Gid: w.GID, ModTime: w.Modified,
	})
	if w.err == nil && h.Size > 0 {
		_, w.err = io.CopyN(w.archive, content, h.Size)
	}
}

// SharedMode is that of a folder that every user can write to.
const SharedMode = 0o1777

func usualMode(h tar.Header) int64 {
	switch {
	case h.Typeflag == tar.TypeSymlink:
		return 0o777
	case h.Typeflag == tar.TypeDir && h.Mode == SharedMode:
		return SharedMode
	case h.Typeflag == tar.TypeReg && h.Mode&0o100 == 0:
		return 0o644
	default:
		return 0o755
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

// File writes the content of a file of this machine, under a mode of its own.
func (w *Writer) File(name, file string, mode int64) {
	content, err := os.Open(file)
	if w.failed(err) {
		return
	}
	defer content.Close()
	if info, err := content.Stat(); !w.failed(err) {
		w.Entry(tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: mode, Size: info.Size()}, content)
	}
}

// Copy writes one file, link or empty folder of this machine.
func (w *Writer) Copy(name, file string) {
	switch info, err := os.Lstat(file); {
	case w.failed(err):
	case info.IsDir():
		w.Folder(name)
	case info.Mode()&fs.ModeSymlink != 0:
		if target, err := os.Readlink(file); !w.failed(err) {
			w.Link(name, filepath.ToSlash(target))
		}
	case !info.Mode().IsRegular():
	case runtime.GOOS == "windows": // which cannot tell a script from other files
		w.File(name, file, 0o755)
	default:
		w.File(name, file, int64(info.Mode().Perm()))
	}
}

// failed keeps the first error, and reports whether there is one.
func (w *Writer) failed(err error) bool {
	w.err = cmp.Or(w.err, err)
	return w.err != nil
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
	w.failed(err)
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
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil { // not every archive lists its folders
		return err
	}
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
