// Package paths has the small questions about files' names that take more than one call of the standard library.
package paths

import (
	"os"
	"path/filepath"
)

// Exists reports whether a name leads to anything.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// Lexists is [Exists], but is true of a broken symbolic link too.
func Lexists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// IsDir reports whether a name leads to a folder.
func IsDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// IsFile reports whether a name leads to anything but a folder.
func IsFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

// Folder returns name if that is a folder, and otherwise the folder that it is in.
func Folder(name string) string {
	if IsDir(name) {
		return name
	}
	return filepath.Dir(name)
}

// From returns the path that a file in dir means by a name, which may be absolute.
func From(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Real returns the absolute path of what exists, with symbolic links resolved.
func Real(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// RealSoFar is [Real] for a path that need not exist. It resolves as much of it as does.
func RealSoFar(name string) string {
	name, _ = filepath.Abs(name) // It fails only with no working folder, and then so does every read.
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	} else if parent := filepath.Dir(name); parent != name {
		return filepath.Join(RealSoFar(parent), filepath.Base(name))
	}
	return name
}

// Below returns a name relative to dir, if it is dir or inside it. It goes by the text alone.
func Below(dir, name string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, name)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Contains reports whether name is [Below] dir.
func Contains(dir, name string) bool {
	_, ok := Below(dir, name)
	return ok
}

// Upwards lists an absolute path and each folder above it.
func Upwards(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// Nearest returns the first of [Upwards] that has an entry of a name, or "".
func Nearest(dir, name string) string {
	for _, above := range Upwards(dir) {
		if Lexists(filepath.Join(above, name)) {
			return above
		}
	}
	return ""
}
