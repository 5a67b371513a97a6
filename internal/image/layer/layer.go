// Package layer makes image layers that depend only on their files' paths, contents
// and whether they can be run: not on owners, times, umask or the order of adding.
package layer

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"

	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

// Content is a layer's members, by absolute path.
type Content map[string]member

type member struct {
	kind byte
	mode int64
	// from is the file of this machine that holds the data, if text does not.
	from string
	// text is a file's data or a link's target.
	text string
}

// AddText adds a file.
func (c Content) AddText(name, text string) {
	c.add(name, member{kind: tar.TypeReg, mode: 0o644, text: text})
}

// AddTempDir adds a folder that every user can write to.
func (c Content) AddTempDir(name string) {
	c.add(name, member{kind: tar.TypeDir, mode: tartree.SharedMode})
}

// MakeExecutable lets a file be run, if the layer has it. Windows keeps no such bit.
func (c Content) MakeExecutable(name string) {
	if m := c[name]; m.kind == tar.TypeReg {
		m.mode = 0o755
		c[name] = m
	}
}

// AddTree adds a file or folder of this machine. Links stay links, and must not leave
// the image's top folder that they are in.
func (c Content) AddTree(from, to string) error {
	return filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		rest, err := filepath.Rel(from, file)
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name, m := path.Join("/", to, filepath.ToSlash(rest)), member{}
		switch mode := info.Mode(); {
		case strings.HasPrefix(path.Base(name), ".wh."):
			return fmt.Errorf("%s has a name that in an image means a deletion: rename it, or list it in .funcignore", name)
		case mode.IsDir():
			m.kind = tar.TypeDir
		case mode.IsRegular():
			m.kind, m.from, m.mode = tar.TypeReg, file, int64(mode.Perm())
		case mode&fs.ModeSymlink != 0:
			m.kind = tar.TypeSymlink
			if m.text, err = linkTarget(file, name); err != nil {
				return err
			}
		default:
			return fmt.Errorf("%s is no file, folder or link, so an image cannot hold it", file)
		}
		c.add(name, m)
		return nil
	})
}

func linkTarget(file, name string) (string, error) {
	target, err := os.Readlink(file)
	if err != nil {
		return "", err
	}
	top, below, _ := strings.Cut(name[1:], "/")
	if filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(below), target)) {
		return "", fmt.Errorf("%s would link to %s, which is outside the image's /%s: put a copy in the project", name, target, top)
	}
	return filepath.ToSlash(target), nil
}

func (c Content) add(name string, m member) {
	for name != "/" {
		c[name] = m
		name, m = path.Dir(name), member{kind: tar.TypeDir}
		if _, known := c[name]; known {
			return
		}
	}
}

// Write compresses the content to a new file in dir, which the layer then reads.
func (c Content) Write(ctx context.Context, dir string, modified time.Time) (v1.Layer, error) {
	file, err := os.CreateTemp(dir, "layer-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// One pass gives both digests. This gzip is quicker than the standard library's, and
	// its bytes do not change with the Go release that compiled fnpipe.
	digest, diffID := sha256.New(), sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(file, digest), 256<<10)
	compressor := gzip.NewWriter(buffer)
	archive := tartree.NewWriter(io.MultiWriter(compressor, diffID))
	archive.Modified = modified
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		c[name].write(archive, name)
	}
	if err := errors.Join(archive.Close(), compressor.Close(), buffer.Flush()); err != nil {
		return nil, fmt.Errorf("cannot write a layer of the image: %w", err)
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return partial.CompressedToLayer(stored{file.Name(), sum(digest), sum(diffID), size})
}

func (m member) write(archive *tartree.Writer, name string) {
	switch {
	case m.kind == tar.TypeSymlink:
		archive.Link(name, m.text)
	case m.from != "":
		archive.File(name, m.from, m.mode)
	default:
		archive.Entry(tar.Header{Name: name, Typeflag: m.kind, Mode: m.mode, Size: int64(len(m.text))}, strings.NewReader(m.text))
	}
}

func sum(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

type stored struct {
	file           string
	digest, diffID v1.Hash
	size           int64
}

func (s stored) Digest() (v1.Hash, error)           { return s.digest, nil }
func (s stored) DiffID() (v1.Hash, error)           { return s.diffID, nil }
func (s stored) Size() (int64, error)               { return s.size, nil }
func (s stored) Compressed() (io.ReadCloser, error) { return os.Open(s.file) }
func (stored) MediaType() (types.MediaType, error)  { return types.OCILayer, nil }
