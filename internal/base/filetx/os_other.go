//go:build !unix

package filetx

import (
	"context"
	"io/fs"
	"os"
)

// Lock does nothing here, since a folder cannot be locked. A commit still fails
// if another run has changed one of its files.
func Lock(context.Context, string, func()) (unlock func(), err error) { return func() {}, nil }

func copyOwner(*os.File, fs.FileInfo) {}

func fileID(string) uint64 { return 0 }
