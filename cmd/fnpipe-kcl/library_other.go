//go:build !linux

package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"kcl-lang.io/lib/go/lib"
)

// openLibrary loads the engine from the user's cache or, failing that, from a new private folder.
func openLibrary(cacheDir string) (library uintptr, emptyDir string, err error) {
	dir := filepath.Join(cacheDir, "kcl-engine")
	file := filepath.Join(dir, libraryName)
	if cacheDir == "" || extract(file) != nil {
		if dir, err = os.MkdirTemp("", "fnpipe-kcl"); err != nil {
			return 0, "", err
		}
		file = filepath.Join(dir, libraryName)
		defer os.Remove(file) // macOS keeps what is loaded
		if err := extract(file); err != nil {
			return 0, "", err
		}
	}
	library, err = loadLibrary(file)
	return library, dir, err
}

// extract leaves a file alone only if it is the engine, byte for byte.
func extract(file string) error {
	if found, err := os.ReadFile(file); err == nil && bytes.Equal(found, lib.CliLib) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(file), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = staged.Write(lib.CliLib)
	if err = errors.Join(err, staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), file)
}
