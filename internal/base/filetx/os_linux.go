package filetx

import (
	"os"

	"golang.org/x/sys/unix"
)

const canSyncFileSystem = true

func syncFileSystem(f *os.File) error { return unix.Syncfs(int(f.Fd())) }

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
