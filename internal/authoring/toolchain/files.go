package toolchain

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// scaffolds holds the programs that load a function and serve it.
//
//go:embed _scaffold
var scaffolds embed.FS

func scaffold(name string) []byte {
	data, err := scaffolds.ReadFile("_scaffold/" + name)
	if err != nil {
		panic(err)
	}
	return data
}

func scaffoldsDigest() string {
	sum := sha256.New()
	names, _ := fs.Glob(scaffolds, "_scaffold/*/*")
	for _, name := range names {
		sum.Write(scaffold(strings.TrimPrefix(name, "_scaffold/")))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// writeFile leaves a file that has this content alone, since tools go by its time.
func writeFile(name string, data []byte, mode fs.FileMode) error {
	if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 == mode&0o100 {
		if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, data) {
			return nil
		}
	}
	if err := errors.Join(os.RemoveAll(name), os.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(name, data, mode)
}

// writeDefault writes a file unless the project has one of its own.
func writeDefault(name, text string, mode fs.FileMode) error {
	if paths.Lexists(name) {
		return nil
	}
	return writeFile(name, []byte(text), mode)
}

// copyFiles copies a link as a link, and refuses one that leads out of the project.
func copyFiles(from, to string, files []string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	for _, name := range files {
		if err := copyFile(from, to, filepath.FromSlash(name)); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(fromDir, toDir, name string) error {
	from, to := filepath.Join(fromDir, name), filepath.Join(toDir, name)
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		if filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return fmt.Errorf("%s links to %s, outside the project: copy the file in, or list the link in .funcignore", name, target)
		}
		return errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o755), os.Symlink(target, to))
	case !info.Mode().IsRegular():
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if info.Mode()&0o100 != 0 {
		return writeFile(to, data, 0o755)
	}
	return writeFile(to, data, 0o644)
}

// mirror makes a folder have the given files of the project, and no others but those
// in the folder called keep. A file that is unchanged keeps its time.
func (s Source) mirror(to string, files []string, keep string) error {
	wanted := map[string]bool{to: true}
	for _, name := range files {
		for name = filepath.Join(to, filepath.FromSlash(name)); !wanted[name] && len(name) > len(to); name = filepath.Dir(name) {
			wanted[name] = true
		}
	}
	err := filepath.WalkDir(to, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case keep != "" && strings.TrimSuffix(name, stampSuffix) == filepath.Join(to, keep):
		case wanted[name] && (name == to || entry.IsDir() == isFolder(filepath.Join(s.Dir, name[len(to):]))):
			return nil
		default:
			err = os.RemoveAll(name)
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return copyFiles(s.Dir, to, files)
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// without returns the project's files, but for those at or below the given paths.
func (s Source) without(paths ...string) []string {
	unwanted := map[string]bool{}
	for _, name := range paths {
		unwanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Files), func(name string) bool {
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if unwanted[name] {
				return true
			}
		}
		return false
	})
}

const stampSuffix = ".stamp"

// once makes a folder, unless it was last made from the same files of the project,
// the same facts and the same environment. A file may be absent.
func (s Source) once(dir string, files, facts []string, build func() error) error {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q %q\n", s.Dir, s.Outside, facts, s.Env)
	hashFiles(sum, s.Dir, files)
	hashFiles(sum, s.work(), []string{generationFile})
	stamp, key := dir+stampSuffix, fmt.Appendf(nil, "1 %x\n", sum.Sum(nil))
	if old, _ := os.ReadFile(stamp); bytes.Equal(old, key) && paths.Lexists(dir) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(stamp), os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	if err := build(); err != nil {
		return err
	}
	return writeFile(stamp, key, 0o644)
}

// hashFiles passes over a file that is absent.
func hashFiles(sum io.Writer, dir string, files []string) {
	for _, name := range files {
		file, err := os.Open(filepath.Join(dir, filepath.FromSlash(name)))
		if err != nil {
			continue
		}
		size, _ := io.Copy(sum, file)
		fmt.Fprintf(sum, "%q %d\n", name, size)
		file.Close()
	}
}

// generationFile is part of every stamp, so that writing it outdates them all.
const generationFile = "generation"

// Forget makes the next build of each kind, for this machine or an image, install its dependencies again.
func Forget(source Source) error {
	return writeFile(source.work(generationFile), []byte(rand.Text()), 0o644)
}

// assets returns the project's files but for its code and the given paths. A function finds
// them in its working folder under "fnpipe run", and so must in an image.
func (s Source) assets(platform v1.Platform, codeSuffix string, except ...string) ([]Tree, error) {
	files := slices.DeleteFunc(s.without(append(except, "func.yaml", ".gitignore", ".funcignore")...), func(name string) bool {
		return strings.HasSuffix(name, codeSuffix)
	})
	if len(files) == 0 {
		return nil, nil
	}
	dir := s.work(folderOf(platform), "assets")
	return []Tree{{dir, imageDir}}, s.mirror(dir, files, "")
}

// copyTree copies a folder's files, but for the given names at its top.
func copyTree(from, to string, except ...string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch excepted := slices.Contains(except, name); {
		case err != nil:
			return err
		case excepted && entry.IsDir():
			return fs.SkipDir
		case excepted || entry.IsDir():
			return nil
		}
		return copyFile(from, to, filepath.FromSlash(name))
	})
}
