package filetx

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

// CheckAbsent fails if something has the name of a folder that is to be created.
func CheckAbsent(dir string) error {
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s already exists; name a folder that does not", dir)
	}
	return nil
}

// CreateDir creates a folder with these files in it, whole or not at all.
func CreateDir(ctx context.Context, dir string, writes []Write) error {
	dir = filepath.Clean(dir)
	if err := CheckAbsent(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return failure(dir, err)
	}
	return replace(dir, func(staged string) error {
		if err := os.Mkdir(staged, 0o777); err != nil {
			return failure(dir, err)
		}
		batch := newBatch(len(writes))
		err := parallel.Each(len(writes), func(i int) error {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return failure(writes[i].Name, createBelow(staged, writes[i], batch))
		})
		if err != nil {
			return err
		}
		return failure(dir, batch.finish(staged))
	})
}

func createBelow(dir string, w Write, batch batch) error {
	name := filepath.Join(dir, filepath.FromSlash(w.Name))
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if w.Copy {
		switch info, err := os.Lstat(w.Like); {
		case err != nil:
			return err
		case info.IsDir():
			if err := os.MkdirAll(name, 0o777); err != nil {
				return err
			}
			return os.Chmod(name, info.Mode().Perm()|0o700) // its files have yet to be written
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(w.Like)
			if err != nil {
				return err
			}
			return os.Symlink(target, name)
		}
	}
	_, err := create(name, w, batch)
	return err
}

// WriteFile creates or replaces one file, which is never seen half-written.
func WriteFile(name string, data []byte) error {
	w := Write{Data: data}
	if _, err := os.Stat(name); err == nil {
		w.Like = name
	}
	return replace(name, func(staged string) error {
		_, err := create(staged, w, newBatch(1))
		return failure(name, err)
	})
}

// replace has a file or folder made out of sight, and then gives it its name.
func replace(name string, build func(staged string) error) error {
	staging := stagingBeside(name)
	if err := makeStaging(staging); err != nil {
		return failure(name, err)
	}
	defer discard(staging) //nolint:errcheck // What is left does no harm.
	staged := filepath.Join(staging, "new")
	if err := build(staged); err != nil {
		return err
	}
	return failure(name, os.Rename(staged, name))
}
