//go:build unix

package filetx

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// Lock waits until no other fnpipe is changing the folder. It creates no file.
// waiting is called once if the lock is not free.
func Lock(ctx context.Context, dir string, waiting func()) (unlock func(), err error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = folder.Close() }
	// Any other error is a file system without locks, where a commit still checks each file.
	for tries := 0; errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK); tries++ {
		if tries == 0 {
			waiting()
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return unlock, nil
}

func copyOwner(f *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok && (int(stat.Uid) != euid || int(stat.Gid) != egid) {
		_ = f.Chown(int(stat.Uid), int(stat.Gid)) // only root may give a file away
	}
}

var euid, egid = os.Geteuid(), os.Getegid()

func fileID(name string) uint64 {
	var stat syscall.Stat_t
	if syscall.Lstat(name, &stat) != nil {
		return 0
	}
	return stat.Ino
}
