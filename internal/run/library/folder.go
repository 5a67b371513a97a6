package library

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

// Command returns what starts the release, and what that must be able to read besides itself.
func (e Entry) Command() (program string, args, read []string) {
	if e.Interpreter == nil {
		return e.Program(), e.Args, nil
	}
	for _, arg := range e.Args {
		if path.IsAbs(arg) {
			arg = filepath.Join(e.Program(), filepath.FromSlash(arg))
		}
		args = append(args, arg)
	}
	return e.Interpreter.Path, args, append([]string{e.Program()}, e.Interpreter.ReadPaths...)
}

// hash returns the digest of the release's program, which for a folder covers each file's name and content.
func (e Entry) hash(program string) (string, error) {
	if e.Interpreter == nil {
		return HashFile(program)
	}
	var names []string
	err := fs.WalkDir(os.DirFS(program), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", program, err)
	}
	digests := make([]string, len(names))
	err = parallel.Each(len(names), func(i int) (err error) {
		digests[i], err = HashFile(filepath.Join(program, names[i]))
		return err
	})
	hash := sha256.New()
	for i, name := range names {
		fmt.Fprintf(hash, "%s %s\x00", digests[i], name)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}
