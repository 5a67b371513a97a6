//go:build !linux && !darwin

package filetx

import (
	"errors"
	"io/fs"
	"os"
)

const canSyncFileSystem = false

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }

func exchange(string, string) error { return errors.ErrUnsupported }

func flush(f *os.File) error { return f.Sync() }

func copyOwner(*os.File, fs.FileInfo) (keptGroup bool) { return true }

func isOwn(fs.FileInfo) bool { return true }

func fileID(fs.FileInfo) uint64 { return 0 }
