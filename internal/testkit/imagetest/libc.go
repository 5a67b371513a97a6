package imagetest

import (
	"errors"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// LibCBase returns a base image of this machine's C library, at its own paths, so that it needs no variable.
func LibCBase() (v1.Image, error) {
	lines, err := ask("ldd", "/bin/sh")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, file := range strings.Fields(strings.Join(lines, " ")) {
		switch name := path.Base(file); {
		case !path.IsAbs(file):
		case strings.HasPrefix(name, "ld-"):
			files = append(files, file)
		case name == "libc.so.6":
			for _, library := range append([]string{name}, givenLibraries...) {
				present, _ := filepath.Glob(path.Join(path.Dir(file), library))
				files = append(files, present...)
			}
		}
	}
	var entries []Entry
	for _, file := range files {
		copied, copyErr := Copy(file, file[1:])
		entries, err = append(entries, copied...), errors.Join(err, copyErr)
	}
	return Image(v1.Config{}, Layer(entries...)), err
}
