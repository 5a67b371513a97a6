// Package imagecache keeps OCI images unpacked on disk, by digest.
//
//	DIR/sha256-HEX/rootfs/      an image, which appears by one rename and never changes
//	DIR/sha256-HEX/image.json   how to run it; its users hold a shared lock on this file
//	DIR/work/sha256-HEX{,.lock} a pull or a removal in progress, and its exclusive lock
//	DIR/names/HASH/TAG.json     the digest that a repository's tag had when it was pulled
//	DIR/receipts/sha256-HEX/    the signature checks that an image has passed
//
// Any number of processes may use one cache, and any of them may be killed.
package imagecache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/filelock"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
)

const (
	rootName     = "rootfs"
	manifestName = "image.json"
	workName     = "work"
	namesName    = "names"
)

// Cache is a folder of images for this machine's architecture.
type Cache struct {
	Dir string
	// MaxSize is the most bytes that one image may unpack to. Zero is [DefaultMaxSize].
	MaxSize int64
}

// DefaultMaxSize bounds an unpacked image.
const DefaultMaxSize = 8 << 30

// DefaultDir returns the user's cache, or "" if the user has no home.
func DefaultDir() string {
	if dir := xdg.CacheDir(); dir != "" {
		return filepath.Join(dir, "images", runtime.GOARCH)
	}
	return ""
}

// Name is one way in which an image was asked for.
type Name struct {
	Repository string `json:"repository"`
	// Tag is empty if the image was asked for by digest.
	Tag string `json:"tag,omitempty"`
	// Version is the exact version behind a floating tag, where it is known.
	Version string `json:"version,omitempty"`
	Digest  string `json:"digest"`
}

// Config is what an image says of how to run it.
type Config struct {
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	Env        []string `json:"env,omitempty"`
	WorkingDir string   `json:"workingDir"`
	// Size is that of its files, in bytes.
	Size int64 `json:"size"`
}

// Image is a cached image, which is not pruned until it is closed.
type Image struct {
	Config
	// Root is its file system. In it /dev, /proc, /tmp and the working folder are
	// folders, and /etc/hosts and /etc/resolv.conf are files, ready to be mounted on.
	Root string

	held io.Closer
}

// Close lets the image be pruned.
func (i *Image) Close() error { return i.held.Close() }

// Open returns the image with a digest, or an error that is [fs.ErrNotExist].
func (c Cache) Open(digest string) (*Image, error) {
	manifest := filepath.Join(c.imageDir(digest), manifestName)
	held, err := filelock.Try(manifest, os.O_RDONLY, filelock.Shared)
	if errors.Is(err, filelock.ErrHeld) {
		err = fs.ErrNotExist // it is being pruned
	}
	if err != nil {
		return nil, err
	}
	image := &Image{Root: filepath.Join(c.imageDir(digest), rootName), held: held}
	text, err := os.ReadFile(manifest)
	if err == nil {
		err = json.Unmarshal(text, &image.Config)
	}
	if err != nil {
		_ = held.Close()
		return nil, fmt.Errorf("%s is damaged; run \"fnpipe cache prune\": %w", manifest, err)
	}
	_ = os.Chtimes(manifest, time.Time{}, time.Now()) // the last use; a read-only cache still serves
	return image, nil
}

// Has reports whether the image with a digest is in the cache.
func (c Cache) Has(digest string) bool {
	return paths.Exists(filepath.Join(c.imageDir(digest), manifestName))
}

// Lookup returns what a tag stood for when it was pulled, if that image is still there.
func (c Cache) Lookup(repository, tag string) (Name, bool) {
	name, ok := readName(c.namePath(Name{Repository: repository, Tag: tag}))
	return name, ok && c.Has(name.Digest)
}

// Names returns the names of a repository's cached images.
func (c Cache) Names(repository string) (names []Name) {
	for _, file := range children(c.namesDir(repository)) {
		if name, ok := readName(file); ok && c.Has(name.Digest) {
			names = append(names, name)
		}
	}
	return names
}

// Record gives a cached image a name.
func (c Cache) Record(name Name) error {
	text, err := json.Marshal(name)
	if err != nil {
		return err
	}
	dir := c.namesDir(name.Repository)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.namePath(name))
}

func readName(file string) (name Name, ok bool) {
	text, err := os.ReadFile(file)
	return name, err == nil && filepath.Ext(file) == ".json" && json.Unmarshal(text, &name) == nil
}

// fileName makes one element of a path from a digest or a tag, whatever a lock file holds.
func fileName(text string) string {
	return strings.NewReplacer(":", "-", "/", "-", `\`, "-").Replace(strings.TrimLeft(text, "."))
}

func (c Cache) imageDir(digest string) string { return filepath.Join(c.Dir, fileName(digest)) }

func (c Cache) namesDir(repository string) string {
	sum := sha256.Sum256([]byte(repository))
	return filepath.Join(c.Dir, namesName, hex.EncodeToString(sum[:16]))
}

func (c Cache) namePath(name Name) string {
	if name.Tag == "" {
		return filepath.Join(c.namesDir(name.Repository), "@"+fileName(name.Digest)+".json")
	}
	return filepath.Join(c.namesDir(name.Repository), fileName(name.Tag)+".json")
}

// children returns the paths in a folder, and none if it cannot be read.
func children(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		files = append(files, filepath.Join(dir, entry.Name()))
	}
	return files
}
