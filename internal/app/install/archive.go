package install

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// member is a file of an archive. A download that is no archive is its own only member.
type member struct {
	name string
	mode fs.FileMode
	// link is the target of a symbolic or hard link.
	link string
}

// unpack takes the program out of a download: the file named after the function, or else the only executable.
// Nothing is ever written under a name that the archive chose.
func (j *job) unpack(download, label string, ids ...string) (program string, err error) {
	var named, executables []string
	err = j.walk(download, func(m member, _ io.Reader) error {
		if clean := strings.ReplaceAll(m.name, `\`, "/"); !filepath.IsLocal(clean) || path.IsAbs(clean) {
			return fmt.Errorf("its path %q leads out of the archive", m.name)
		}
		if base := path.Base(m.name); m.mode.IsRegular() && slices.Contains(ids, strings.TrimSuffix(base, ".exe")) {
			named = append(named, m.name)
		} else if m.mode.IsRegular() && (m.mode&0o111 != 0 || path.Ext(base) == ".exe") {
			executables = append(executables, m.name)
		}
		return nil
	})
	if len(named) == 0 {
		named = executables
	}
	switch {
	case err != nil:
	case len(named) != 1:
		err = fmt.Errorf("it must have one file named %s, or only one executable, but has %d", ids[0], len(named))
	default:
		program, err = j.extract(download, named[0])
	}
	if err == nil && !isProgram(program) {
		err = errors.New("it holds no program, neither compiled nor a script")
	}
	if err != nil {
		return "", fmt.Errorf("cannot unpack %s: %w", label, err)
	}
	return program, nil
}

// extract copies one member into the staging folder.
func (j *job) extract(archive, name string) (program string, err error) {
	f, err := os.Create(filepath.Join(j.staging, "program"))
	if err != nil {
		return "", err
	}
	copied := false
	err = j.walk(archive, func(m member, contents io.Reader) (err error) {
		if m.name == name && m.mode.IsRegular() && !copied {
			copied = true
			_, err = io.Copy(f, &metered{r: contents, limit: j.maxSize()})
		}
		return err
	})
	return f.Name(), errors.Join(err, f.Close())
}

// walk visits the members of a zip or tar archive, which it tells apart by their contents.
func (j *job) walk(archive string, visit func(member, io.Reader) error) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	r := bufio.NewReader(f)
	if hasAt(r, 0, "PK\x03\x04") {
		return walkZip(f, visit)
	}
	if hasAt(r, 0, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		r = bufio.NewReader(&metered{r: unpacked, limit: j.maxSize()})
	}
	if !hasAt(r, 257, "ustar") {
		return visit(member{name: "program", mode: 0o755}, r)
	}
	for files := tar.NewReader(r); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m := member{name: header.Name, mode: header.FileInfo().Mode(), link: header.Linkname}
		if header.Typeflag == tar.TypeLink {
			m.mode, m.link = fs.ModeSymlink, "/"+header.Linkname
		}
		if err := visit(m, files); err != nil {
			return err
		}
	}
}

// maxZipDirectory bounds the list of a zip's files, which is held in memory at several times its size.
const maxZipDirectory = 16 << 20

// rationed fails once it has been asked for more bytes than are left.
type rationed struct {
	io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, fmt.Errorf("its list of files is larger than the limit of %d MiB", maxZipDirectory>>20)
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func walkZip(archive *os.File, visit func(member, io.Reader) error) error {
	info, err := archive.Stat()
	if err != nil {
		return err
	}
	source := &rationed{archive, maxZipDirectory}
	files, err := zip.NewReader(source, info.Size())
	if err != nil {
		return err
	}
	source.left = math.MaxInt64
	for _, file := range files.File {
		contents, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(visit(member{name: file.Name, mode: file.Mode()}, contents), contents.Close()); err != nil {
			return err
		}
	}
	return nil
}

func hasAt(r *bufio.Reader, offset int, magic string) bool {
	head, err := r.Peek(offset + len(magic))
	return err == nil && bytes.HasSuffix(head, []byte(magic))
}

// isProgram tells an executable from, say, a login page.
func isProgram(file string) bool {
	return startsWith(file, "\x7fELF", "#!", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe")
}

func startsWith(file string, magics ...string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	r := bufio.NewReader(f)
	return slices.ContainsFunc(magics, func(magic string) bool { return hasAt(r, 0, magic) })
}
