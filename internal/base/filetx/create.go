package filetx

import (
	"context"
	"crypto/rand"
	"errors"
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
	t := &transaction{dir: temporaryBeside(dir), writes: writes}
	if err := os.MkdirAll(t.dir, 0o777); err != nil {
		return fmt.Errorf("cannot create %s: %w", dir, errors.Unwrap(err))
	}
	defer os.RemoveAll(t.dir)
	err := parallel.Each(len(writes), func(i int) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(t.target(i)), 0o777); err != nil {
			return t.failure(i, err)
		}
		return t.failure(i, writeLike(t.target(i), writes[i].Data, writes[i].Expected))
	})
	if err != nil {
		return err
	}
	return os.Rename(t.dir, dir)
}

// WriteFile creates or replaces one file, which is never seen half-written.
func WriteFile(name string, data []byte) error {
	old, err := os.Stat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temporary := temporaryBeside(name)
	if err = writeLike(temporary, data, old); err == nil {
		err = os.Rename(temporary, name)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	return nil
}

func temporaryBeside(name string) string {
	return filepath.Join(filepath.Dir(name), ".fnpipe-"+rand.Text()[:10])
}
