package imagetest

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// NodeBase returns a base image of the node on the PATH, at /usr/local/bin as in Docker's own.
func NodeBase() (v1.Image, error) {
	node, err := ask("node", "-p", "process.execPath")
	if err != nil {
		return nil, err
	}
	entries, err := Copy(node[0], "usr/local/bin/node")
	if err != nil {
		return nil, err
	}
	return base(entries, node)
}

// PythonBase returns a base image of the python3 on the PATH, with its standard library and no packages.
func PythonBase() (v1.Image, error) {
	found, err := ask("python3", "-I", "-c", `import os, sys; print(os.path.realpath(sys.executable), os.path.dirname(os.__file__), sep="\n")`)
	if err != nil {
		return nil, err
	}
	python, library := found[0], found[1]
	entries, err := Copy(python, "usr/local/bin/python3")
	if err != nil {
		return nil, err
	}
	entries = append(entries, Symlink("usr/local/bin/python", "python3"))
	unneeded := regexp.MustCompile(`^(__pycache__|(site|dist)-packages|tests?|config-.*|idlelib|ensurepip|lib2to3|pydoc_data|_?tkinter.*|turtledemo|_test.*)$`)
	linked := []string{python}
	err = filepath.WalkDir(library, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && unneeded.MatchString(entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || unneeded.MatchString(entry.Name()):
			return nil
		case path.Ext(file) == ".so":
			linked = append(linked, file)
		}
		copied, err := Copy(file, "usr/local/lib"+strings.TrimPrefix(file, filepath.Dir(library)))
		entries = append(entries, copied...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return base(entries, linked)
}

// givenLibraries are those that a wheel or an addon may link without shipping them.
var givenLibraries = []string{"libstdc++.so.6", "libgcc_s.so.1", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0", "libz.so.1"}

// base adds the shared libraries that some programs need.
func base(entries []Entry, programs []string) (v1.Image, error) {
	lines, err := ask("ldd", programs...)
	if err != nil {
		return nil, err
	}
	var libraries []string
	for _, line := range lines {
		if fields := strings.Fields(line); len(fields) > 1 && path.IsAbs(fields[len(fields)-2]) {
			libraries = append(libraries, fields[len(fields)-2])
		}
	}
	if libc := slices.IndexFunc(libraries, func(file string) bool { return path.Base(file) == "libc.so.6" }); libc >= 0 {
		for _, name := range givenLibraries {
			present, _ := filepath.Glob(path.Join(path.Dir(libraries[libc]), name))
			libraries = append(libraries, present...)
		}
	}
	added := map[string]bool{}
	for _, file := range libraries {
		name := "usr/local/lib/" + path.Base(file)
		if strings.HasPrefix(path.Base(file), "ld-") {
			name = file[1:] // a program names its loader by path
		}
		if !added[name] {
			copied, err := Copy(file, name)
			if err != nil {
				return nil, err
			}
			entries, added[name] = append(entries, copied...), true
		}
	}
	tmp := Dir("tmp")
	tmp.Mode = 0o1777
	env := []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LD_LIBRARY_PATH=/usr/local/lib", "LANG=C.UTF-8"}
	return Image(v1.Config{Env: env}, Layer(append(entries, tmp)...)), nil
}

func ask(program string, args ...string) (lines []string, err error) {
	output, err := exec.Command(program, args...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n"), nil
}
