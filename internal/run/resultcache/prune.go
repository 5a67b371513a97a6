package resultcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Usage is a number of entries, and the room that they take.
type Usage struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

func (u *Usage) add(file fs.FileInfo) { u.Count, u.Bytes = u.Count+1, u.Bytes+onDisk(file.Size()) }

// onDisk counts whole blocks, so that the limit bounds the number of files too.
func onDisk(size int64) int64 {
	const block = 4 << 10
	return (size/block + 1) * block
}

// list returns the entries, the last used first.
func (c *Cache) list() (files []fs.FileInfo, _ error) {
	entries, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && info.Mode().IsRegular() { // or else another run has just removed it
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, err
}

// Usage returns what the cache holds.
func (c *Cache) Usage() (held Usage, _ error) {
	files, err := c.list()
	for _, file := range files {
		held.add(file)
	}
	return held, err
}

// Trim brings the cache back within its limit, if this process has added to it. A run ends with it.
func (c *Cache) Trim() {
	if c.added.Swap(0) == 0 {
		return
	}
	var newer Usage
	_, _ = c.remove(func(file fs.FileInfo) bool { // the next run tries again
		newer.add(file)
		return newer.Bytes > c.Limit
	})
}

// Prune removes the entries that were not used after a time.
func (c *Cache) Prune(unusedSince time.Time) (Usage, error) {
	return c.remove(func(file fs.FileInfo) bool { return !file.ModTime().After(unusedSince) })
}

func (c *Cache) remove(goes func(fs.FileInfo) bool) (removed Usage, _ error) {
	files, err := c.list()
	for _, file := range files {
		if !goes(file) {
			continue
		}
		if err := os.Remove(filepath.Join(c.Dir, file.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return removed, err
		}
		removed.add(file)
	}
	return removed, err
}
