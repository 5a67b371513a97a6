package imagecache

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/filelock"
)

// workspace is the sole right to add or remove one image, and a path to do it in.
type workspace struct {
	dir  string
	held io.Closer
}

// claim takes the workspace for a digest, or fails with [filelock.ErrHeld].
func (c Cache) claim(digest string) (workspace, error) {
	return c.claimBy(digest, func(name string) (io.Closer, error) {
		return filelock.Try(name, filelock.Create, filelock.Exclusive)
	})
}

func (c Cache) awaitClaim(ctx context.Context, digest string) (workspace, error) {
	return c.claimBy(digest, func(name string) (io.Closer, error) {
		return filelock.Wait(ctx, name, filelock.Create, filelock.Exclusive, nil)
	})
}

// claimBy also clears what a killed process left in the workspace.
func (c Cache) claimBy(digest string, lock func(name string) (io.Closer, error)) (workspace, error) {
	dir := filepath.Join(c.Dir, workName, fileName(digest))
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return workspace{}, err
	}
	held, err := lock(dir + ".lock")
	if err != nil {
		return workspace{}, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return workspace{}, errors.Join(err, held.Close())
	}
	return workspace{dir, held}, nil
}

func (w workspace) release() error {
	err := os.RemoveAll(w.dir)
	_ = os.Remove(w.dir + ".lock")
	return errors.Join(err, w.held.Close())
}
