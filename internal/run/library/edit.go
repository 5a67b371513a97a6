package library

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/filelock"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

// Edit is the sole right to change one function's releases.
type Edit struct {
	// Staging is an empty folder on the library's file system, which Close removes.
	Staging string

	library Library
	id, dir string
	held    io.Closer
}

// Edit waits until no other process is changing a function, and calls waiting if that takes a while.
func (l Library) Edit(ctx context.Context, id string, waiting func()) (*Edit, error) {
	if l == "" {
		return nil, errors.New("there is no home folder for the library; set XDG_DATA_HOME")
	}
	if err := CheckID(id); err != nil {
		return nil, err
	}
	e := &Edit{library: l, id: id, dir: filepath.Join(l.root(), id)}
	e.Staging = filepath.Join(e.dir, ".staging")
	locks := filepath.Join(l.root(), ".locks")
	err := os.MkdirAll(locks, 0o755)
	if err == nil {
		e.held, err = filelock.Wait(ctx, filepath.Join(locks, id), filelock.Create, filelock.Exclusive, waiting)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the library: %w", err)
	}
	e.sweep()
	if err := os.MkdirAll(e.Staging, 0o755); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Close tidies up, and lets others in.
func (e *Edit) Close() {
	e.sweep()
	_ = os.Remove(e.dir) // if no release is left
	_ = e.held.Close()
}

// sweep removes what no record names, which includes whatever a killed process left.
// It spares the programs if a record is unreadable: a later fnpipe may have written that.
func (e *Edit) sweep() {
	names, _ := e.library.list(e.dir)
	entries, err := e.Releases()
	for _, name := range names {
		name = filepath.Join(e.dir, name)
		needed := err != nil || slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Damage != nil || entry.Program() == name })
		if strings.HasPrefix(filepath.Base(name), ".") || !needed && !strings.HasSuffix(name, recordSuffix) {
			_ = os.RemoveAll(name)
		}
	}
}

// Releases returns the function's releases, oldest first.
func (e *Edit) Releases() ([]Entry, error) { return e.library.Releases(e.id) }

// Add moves a program from Staging into the library, replacing any release of the same version.
func (e *Edit) Add(record v1alpha1.InstalledFunction, program string) (entry Entry, err error) {
	if err := CheckVersion(record.Version); err != nil {
		return entry, err
	}
	record.APIVersion, record.Kind, record.ID = v1alpha1.APIVersion, v1alpha1.InstalledFunctionKind, e.id
	entry = Entry{InstalledFunction: record, dir: e.dir}
	if entry.ProgramDigest, err = entry.hash(program); err != nil {
		return entry, err
	}
	if record.Interpreter == nil {
		err = seal(program)
	} else if entry.Check() == nil {
		return entry, e.Save(entry) // the same folder is there, and may be in use
	} else {
		err = os.RemoveAll(entry.Program())
	}
	if err != nil {
		return entry, err
	}
	if err := os.Rename(program, entry.Program()); err != nil {
		return entry, err
	}
	return entry, e.Save(entry)
}

// seal makes a program executable, and its contents outlast a power cut.
func seal(program string) error {
	f, err := os.OpenFile(program, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close(), os.Chmod(program, 0o755))
}

// Save rewrites a release's record, and takes its tags away from the other releases.
func (e *Edit) Save(entry Entry) error {
	others, err := e.Releases()
	if err != nil {
		return err
	}
	if err := e.write(entry); err != nil {
		return err
	}
	moved := func(tag string) bool { return slices.Contains(entry.Tags, tag) }
	for _, other := range others {
		if other.Version != entry.Version && slices.ContainsFunc(other.Tags, moved) {
			other.Tags = slices.DeleteFunc(other.Tags, moved)
			err = errors.Join(err, e.write(other))
		}
	}
	return err
}

func (e *Edit) write(entry Entry) error {
	text, err := format.Encode(entry.InstalledFunction)
	if err != nil {
		return err
	}
	return filetx.WriteFile(filepath.Join(e.dir, entry.Version+recordSuffix), text)
}

// Remove takes a release out of the library.
func (e *Edit) Remove(entry Entry) error {
	return os.Remove(filepath.Join(e.dir, entry.Version+recordSuffix))
}
