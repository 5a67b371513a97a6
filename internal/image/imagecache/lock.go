package imagecache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

var errLocked = errors.New("in use")

// lock opens and locks a file without waiting. The kernel lets go if the process dies.
func lock(path string, flag int, exclusive bool) (*os.File, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err = tryLock(file, exclusive); err == nil {
		// Its last holder may have removed it, and a lock on that guards nothing.
		opened, _ := file.Stat()
		if current, _ := os.Stat(path); !os.SameFile(opened, current) {
			err = errLocked
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// workspace is the sole right to add or remove one image, and a path to do it in.
type workspace struct {
	dir  string
	held *os.File
}

// claim takes the workspace for a digest, and clears what a killed process left there.
func (c Cache) claim(digest string) (workspace, error) {
	dir := filepath.Join(c.Dir, workName, fileName(digest))
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return workspace{}, err
	}
	held, err := lock(dir+".lock", os.O_RDWR|os.O_CREATE, true)
	if err != nil {
		return workspace{}, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return workspace{}, errors.Join(err, held.Close())
	}
	return workspace{dir, held}, nil
}

func (c Cache) awaitClaim(ctx context.Context, digest string) (workspace, error) {
	for {
		if w, err := c.claim(digest); !errors.Is(err, errLocked) {
			return w, err
		}
		select {
		case <-ctx.Done():
			return workspace{}, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (w workspace) release() error {
	err := os.RemoveAll(w.dir)
	_ = os.Remove(w.held.Name())
	return errors.Join(err, w.held.Close())
}
