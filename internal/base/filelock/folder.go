package filelock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
)

// Folder waits until nobody holds the folder, one above it or one inside it. It puts
// no file there. dir must be absolute, with symbolic links resolved.
func Folder(ctx context.Context, dir string, waiting func()) (unlock func(), err error) {
	var held []io.Closer
	unlock = func() {
		for _, lock := range held {
			_ = lock.Close()
		}
	}
	waiting = sync.OnceFunc(waiting)
	// Everybody locks from the top down, so that no two can wait for each other.
	for _, folder := range slices.Backward(paths.Upwards(dir)) {
		name, flag := standIn(folder)
		lock, err := Wait(ctx, name, flag, Mode(folder == dir), waiting)
		if ctx.Err() != nil && err != nil {
			unlock()
			return nil, err
		}
		// Any other error is a folder that cannot be read, or a file system with no
		// locks. A commit still checks each file that it replaces.
		if err == nil {
			held = append(held, lock)
		}
	}
	return unlock, nil
}

// standIn returns what to lock for a folder: itself, except on Windows, which locks only files.
func standIn(dir string) (name string, flag int) {
	if runtime.GOOS != "windows" {
		return dir, os.O_RDONLY
	}
	locks := filepath.Join(xdg.CacheDir(), "locks")
	_ = os.MkdirAll(locks, 0o700) // or else the lock fails
	return filepath.Join(locks, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(dir))))), Create
}
