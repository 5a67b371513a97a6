package imagecache

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/filelock"
)

// Entry describes a cached image.
type Entry struct {
	Digest string
	// Names is empty once all its tags have moved on.
	Names    []Name
	Size     int64
	LastUsed time.Time
}

// List returns the cached images, most recently used first.
func (c Cache) List() ([]Entry, error) {
	dirs, err := os.ReadDir(c.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := map[string][]Name{}
	for _, file := range c.nameFiles() {
		if name, ok := readName(file); ok {
			names[name.Digest] = append(names[name.Digest], name)
		}
	}
	var entries []Entry
	for _, dir := range dirs {
		manifest := filepath.Join(c.Dir, dir.Name(), manifestName)
		info, err := os.Stat(manifest)
		if err != nil {
			continue
		}
		var config Config
		text, _ := os.ReadFile(manifest)
		_ = json.Unmarshal(text, &config) // a damaged image is listed, so that it can be pruned
		digest := strings.Replace(dir.Name(), "-", ":", 1)
		entries = append(entries, Entry{digest, names[digest], config.Size, info.ModTime()})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.LastUsed.Compare(a.LastUsed) })
	return entries, nil
}

// Prune removes the images that were last used before a time, and what killed
// pulls left behind. It also returns those that it kept because they are in use.
func (c Cache) Prune(before time.Time) (removed, inUse []Entry, err error) {
	entries, err := c.List()
	if err != nil {
		return nil, nil, err
	}
	var errs []error
	for _, entry := range entries {
		if !entry.LastUsed.Before(before) {
			continue
		}
		switch err := c.remove(entry.Digest); {
		case err == nil:
			removed = append(removed, entry)
		case errors.Is(err, filelock.ErrHeld):
			inUse = append(inUse, entry)
		case !errors.Is(err, fs.ErrNotExist):
			errs = append(errs, err)
		}
	}
	for _, path := range children(filepath.Join(c.Dir, workName)) {
		if w, err := c.claim(strings.TrimSuffix(filepath.Base(path), ".lock")); err == nil {
			errs = append(errs, w.release())
		}
	}
	for _, file := range c.nameFiles() {
		if name, ok := readName(file); ok && !c.Has(name.Digest) {
			_ = os.Remove(file) // harmless if it stays
		}
	}
	for _, dir := range children(filepath.Join(c.Dir, receiptsName)) {
		if !c.Has(filepath.Base(dir)) {
			_ = os.RemoveAll(dir)
		}
	}
	return removed, inUse, errors.Join(errs...)
}

// remove moves the image out of sight first, so that none is ever found half deleted.
func (c Cache) remove(digest string) error {
	w, err := c.claim(digest)
	if err != nil {
		return err
	}
	held, err := filelock.Try(filepath.Join(c.imageDir(digest), manifestName), os.O_RDWR, filelock.Exclusive)
	if err == nil {
		err = errors.Join(os.Rename(c.imageDir(digest), w.dir), held.Close())
	}
	return errors.Join(err, w.release())
}

func (c Cache) nameFiles() (files []string) {
	for _, dir := range children(filepath.Join(c.Dir, namesName)) {
		files = append(files, children(dir)...)
	}
	return files
}
