// Package library stores installed functions.
//
// A release is a record, PLATFORM/ID/VERSION.yaml, and the program that it names by
// digest: a file, or a folder for an interpreter. The record is renamed into place
// last, so a reader needs no lock and sees a release whole or not at all.
package library

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

// Platform is the key of this machine's digests.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

const recordSuffix = ".yaml"

// Library is a folder of installed functions. It need not exist, and "" is an empty library.
type Library string

// Entry is one installed release.
type Entry struct {
	v1alpha1.InstalledFunction
	// Damage says why the record cannot be used. Only ID and Version are then set.
	Damage error

	dir string
}

// root keeps platforms apart, since machines can share a home folder.
func (l Library) root() string { return filepath.Join(string(l), runtime.GOOS+"-"+runtime.GOARCH) }

// All returns every release, by ID and oldest first.
func (l Library) All() (entries []Entry, err error) {
	ids, err := l.list(l.root())
	for _, id := range ids {
		releases, err := l.Releases(id)
		if err != nil {
			return nil, err
		}
		entries = append(entries, releases...)
	}
	return entries, err
}

// Releases returns those of one function, oldest first.
func (l Library) Releases(id string) (entries []Entry, err error) {
	if CheckID(id) != nil {
		return nil, nil
	}
	dir := filepath.Join(l.root(), id)
	names, err := l.list(dir)
	for _, name := range names {
		if version, ok := strings.CutSuffix(name, recordSuffix); ok && !strings.HasPrefix(name, ".") {
			if entry := readEntry(dir, id, version); !errors.Is(entry.Damage, fs.ErrNotExist) {
				entries = append(entries, entry)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return CompareVersions(a.Version, b.Version) })
	return entries, err
}

func (l Library) list(dir string) (names []string, err error) {
	if l == "" {
		return nil, nil
	}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("cannot read the library: %w", err)
	}
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names, nil
}

func readEntry(dir, id, version string) Entry {
	e := Entry{dir: dir}
	name := filepath.Join(dir, version+recordSuffix)
	e.Damage = format.Read(name, v1alpha1.InstalledFunctionKind, &e.InstalledFunction)
	if e.Damage == nil && (e.ID != id || e.Version != version || !IsSHA256(e.ProgramDigest)) {
		e.Damage = fmt.Errorf("%s is not a record of %s %s", name, id, version)
	}
	if e.Damage != nil {
		e.InstalledFunction = v1alpha1.InstalledFunction{ID: id, Version: version}
	}
	return e
}

// Program returns the path of the release's program.
func (e Entry) Program() string {
	name := strings.Replace(e.ProgramDigest, ":", "-", 1)
	if runtime.GOOS == "windows" && e.Interpreter == nil {
		name += ".exe"
	}
	return filepath.Join(e.dir, name)
}

// Check fails unless the program is as it was installed.
func (e Entry) Check() error {
	err := e.Damage
	if err == nil {
		var digest string
		if digest, err = e.hash(e.Program()); err == nil && digest != e.ProgramDigest {
			err = fmt.Errorf("%s has been altered since it was installed", e.Program())
		}
	}
	if err == nil && e.Interpreter != nil {
		_, err = os.Stat(e.Interpreter.Path)
	}
	if err != nil {
		return fmt.Errorf("the library's %s %s is damaged: %w; install it again, or uninstall it", e.ID, e.Version, err)
	}
	return nil
}

// HashFile returns a file's SHA-256 digest.
func HashFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

// IsSHA256 reports whether a text is "sha256:" and 64 lower-case hex digits.
func IsSHA256(digest string) bool {
	sum, ok := strings.CutPrefix(digest, "sha256:")
	return ok && len(sum) == 2*sha256.Size && strings.Trim(sum, "0123456789abcdef") == ""
}

// CheckID fails unless a step could name a function so. That also keeps it inside the library.
func CheckID(id string) error {
	_, err := function.ByID(id, "")
	return err
}

// CheckVersion fails unless a text is an exact version or a literal tag.
func CheckVersion(version string) error {
	if _, err := function.ByID("any", version); err != nil || version == "" || function.Tag(version).IsConstraint() {
		return fmt.Errorf("%q is not a version, such as v1.2.3", version)
	}
	return nil
}

// CompareVersions orders releases, with literal tags before all versions.
func CompareVersions(a, b string) int {
	switch x, y := function.Tag(a).Version(), function.Tag(b).Version(); {
	case x != nil && y != nil:
		return x.Compare(y)
	case x != nil:
		return 1
	case y != nil:
		return -1
	default:
		return cmp.Compare(a, b)
	}
}
