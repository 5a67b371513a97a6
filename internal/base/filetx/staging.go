package filetx

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pkg/xattr"
	"golang.org/x/sync/errgroup"
)

// StagingDir is the folder, directly in the one being changed, that exists during a commit.
const StagingDir = ".fnpipe-write"

const (
	gitIgnoreName = ".gitignore"
	// removalsAtOnce is more than there are cores, since removing a file may wait for the drive to free its blocks.
	removalsAtOnce = 16
)

// IsStaging reports whether a name is that of a folder in which this package stages files.
func IsStaging(name string) bool { return strings.HasPrefix(name, StagingDir) }

// stagingBeside names a staging folder of its own for one file or folder.
func stagingBeside(name string) string {
	return filepath.Join(filepath.Dir(name), StagingDir+"-"+rand.Text()[:10])
}

// makeStaging creates a folder that git does not see, even if it is left behind.
func makeStaging(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, gitIgnoreName), []byte("*\n"), 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return nil
}

// discard removes a staging folder: first the journal, which ends a commit, and last what hides the rest from git.
func discard(staging string) error {
	entries, err := os.ReadDir(staging)
	if err != nil {
		return err
	}
	for _, name := range journalNames {
		if err := os.RemoveAll(filepath.Join(staging, name)); err != nil {
			return err
		}
	}
	var removing errgroup.Group
	removing.SetLimit(removalsAtOnce)
	for _, entry := range entries {
		if entry.Name() != gitIgnoreName {
			removing.Go(func() error { return os.RemoveAll(filepath.Join(staging, entry.Name())) })
		}
	}
	_ = removing.Wait() // the last line tries again
	return os.RemoveAll(staging)
}

// create makes a file that does not exist yet.
func create(name string, w Write, batch batch) (written fs.FileInfo, err error) {
	var content io.Reader = bytes.NewReader(w.Data)
	if w.Copy {
		source, err := os.Open(w.Like)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		content = source
	}
	// O_NONBLOCK means nothing to a regular file, and spares Go four system calls.
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(f, content); err == nil && w.Like != "" {
		err = copyAttributes(f, w.Like)
	}
	if err == nil {
		err = batch.add(f)
	}
	if err == nil {
		written, err = f.Stat()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return written, err
}

// copyAttributes gives a file the owner, group, mode and extended attributes of another,
// as far as the file system has them and the user may set them.
func copyAttributes(f *os.File, like string) error {
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	if !copyOwner(f, info) {
		mode &^= 0o070 &^ (mode << 3) // another group gets no more than everybody has
	}
	names, _ := xattr.List(like)
	for _, name := range names {
		if value, err := xattr.Get(like, name); err == nil {
			_ = xattr.FSet(f, name, value)
		}
	}
	_ = f.Chmod(mode)
	return nil
}
