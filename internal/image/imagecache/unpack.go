package imagecache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/function"
)

const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
	// entryCost is what each entry counts against the limit, so that their number is bounded too.
	entryCost = 4 << 10
	// nameCost is what each byte of a long name counts, since a layer's names are held in memory.
	nameCost = 16
)

func tooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %s; raise --max-image-size", function.FormatMemory(limit))
}

// tree is a root file system in the making. Every change goes through root,
// which cannot be led outside. Whoever ran the pull owns it all, so it is made
// readable by all, and keeps no device, pipe or setuid bit.
type tree struct {
	root        *os.Root
	size, limit int64
	// fresh has the paths that the current layer made, which its whiteouts spare.
	// The value is true for a folder.
	fresh map[string]bool
}

// unpack applies the layers to an empty folder, and returns the size of what it wrote.
func unpack(ctx context.Context, dir string, layers []v1.Layer, workingDir string, limit int64) (int64, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	t := &tree{root: root, limit: limit, fresh: map[string]bool{}}
	for i, layer := range layers {
		if err := t.applyLayer(ctx, layer); err != nil {
			return 0, fmt.Errorf("layer %d: %w", i+1, err)
		}
		clear(t.fresh)
	}
	return t.size, t.furnish(workingDir)
}

func (t *tree) applyLayer(ctx context.Context, layer v1.Layer) error {
	stream, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer stream.Close()
	archive := tar.NewReader(interruptible{ctx, stream})
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := t.charge(header.Name, header.Size); err != nil {
			return err
		}
		if err := t.apply(header, archive); err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
}

// charge counts an entry against the limit.
func (t *tree) charge(name string, size int64) error {
	cost := int64(max(entryCost, nameCost*len(name)))
	if size < 0 || size > t.limit-t.size-cost {
		return tooLarge(t.limit)
	}
	t.size += size + cost
	return nil
}

func (t *tree) apply(header *tar.Header, content io.Reader) error {
	name, err := t.locate(header.Name)
	if err != nil || name == "." {
		return err
	}
	dir, base := path.Dir(name), path.Base(name)
	if base == opaqueWhiteout {
		return t.removeLower(dir, false)
	}
	if hidden, ok := strings.CutPrefix(base, whiteoutPrefix); ok {
		if hidden == "" || hidden == "." || hidden == ".." {
			return errors.New("a whiteout must name a file")
		}
		return t.removeLower(path.Join(dir, hidden), true)
	}
	if err := t.makeParent(dir); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeDir {
		return t.makeDir(name)
	}
	// Never write into what is there: it may be a link to something else.
	if err := t.root.RemoveAll(name); err != nil {
		return err
	}
	t.forget(name)
	t.fresh[name] = false
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		return t.writeFile(name, header, content)
	case tar.TypeSymlink:
		return t.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		target, err := t.locate(header.Linkname)
		if err != nil {
			return err
		}
		return t.root.Link(target, name)
	default:
		return nil
	}
}

// locate follows the links in all but the last element of an entry's name.
func (t *tree) locate(name string) (string, error) {
	if len(name) > maxPath {
		return "", errLongPath
	}
	dir, base := path.Split(path.Clean("/" + name))
	if known := strings.Trim(dir, "/"); t.fresh[known] {
		return path.Join(known, base), nil
	}
	dir, err := Resolve(t.root, dir)
	return path.Join(dir, base), err
}

// makeParent is [tree.makeDir] for a folder that may have no entry of its own, and so is charged here.
func (t *tree) makeParent(dir string) error {
	if dir == "." || t.fresh[dir] {
		return nil
	}
	if err := t.charge(dir, 0); err != nil {
		return err
	}
	return t.makeDir(dir)
}

// makeDir makes a folder and its parents, in place of anything else of those
// names.
func (t *tree) makeDir(dir string) error {
	if dir == "." || t.fresh[dir] {
		return nil
	}
	if err := t.makeParent(path.Dir(dir)); err != nil {
		return err
	}
	t.fresh[dir] = true
	if info, err := t.root.Lstat(dir); err == nil && info.IsDir() {
		return nil
	}
	if err := t.root.RemoveAll(dir); err != nil {
		return err
	}
	if err := t.root.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return t.root.Chmod(dir, 0o755) // whatever the umask
}

// forget is for a folder that its own layer has replaced.
func (t *tree) forget(dir string) {
	if !t.fresh[dir] {
		return
	}
	for name := range t.fresh {
		if strings.HasPrefix(name, dir+"/") {
			delete(t.fresh, name)
		}
	}
}

func (t *tree) writeFile(name string, header *tar.Header, content io.Reader) error {
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return err
	}
	// Python ignores its compiled files unless their sources keep their times.
	return t.root.Chtimes(name, header.ModTime, header.ModTime)
}

// removeLower removes what lower layers left in a folder and, with itself set, of that name.
func (t *tree) removeLower(name string, itself bool) error {
	info, err := t.root.Lstat(name)
	if err != nil {
		return nil //nolint:nilerr // There is nothing to hide.
	}
	if _, fresh := t.fresh[name]; itself && !fresh {
		return t.root.RemoveAll(name)
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(t.root.FS(), name)
	for _, entry := range entries {
		err = errors.Join(err, t.removeLower(path.Join(name, entry.Name()), true))
	}
	return err
}

// furnish adds what a container engine would, as [Image] describes.
func (t *tree) furnish(workingDir string) error {
	for _, dir := range []string{"dev", "proc", "tmp"} {
		if err := t.makeDir(dir); err != nil {
			return err
		}
	}
	for name, text := range map[string]string{"etc/hosts": "127.0.0.1 localhost\n::1 localhost\n", "etc/resolv.conf": ""} {
		if err := t.apply(&tar.Header{Name: name, Typeflag: tar.TypeReg}, strings.NewReader(text)); err != nil {
			return err
		}
	}
	dir, err := Resolve(t.root, workingDir)
	if err != nil {
		return err
	}
	return errors.Join(t.makeDir(dir), t.root.Chmod(".", 0o755))
}
