package frontend

import (
	"context"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/resource"
)

// Claim keeps other runs from writing to a folder, and finishes the write of one that was killed.
func Claim(ctx context.Context, out Console, dir string) (release func(), err error) {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		if info, err := os.Stat(target); err == nil && !info.IsDir() {
			dir = filepath.Dir(target)
		}
	}
	release, err = filetx.Lock(ctx, dir, func() { out.Printf("waiting for another fnpipe to finish with %s", dir) })
	if err != nil {
		return nil, resource.AtFile(dir, err)
	}
	finished, err := filetx.Recover(dir)
	if err != nil {
		release()
		return nil, err
	}
	if finished {
		out.Printf("note: finished the write of an earlier run that was killed")
	}
	return release, nil
}
