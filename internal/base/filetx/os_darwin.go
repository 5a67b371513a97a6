package filetx

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const canSyncFileSystem = false

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
