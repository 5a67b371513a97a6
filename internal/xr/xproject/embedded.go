package xproject

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// Language is what a function's folder is written in.
type Language int

// The languages.
const (
	Templates Language = iota
	KCL
	Go
	// Python is a whole program on Crossplane's SDK, and PythonScript a main.py with a function compose.
	Python
	PythonScript
)

// LanguageOf goes by the files that the projects' own tools go by.
func LanguageOf(dir string) (Language, error) {
	has := func(name string) bool { return paths.Exists(filepath.Join(dir, name)) }
	switch {
	case has("kcl.mod"):
		return KCL, nil
	case has("pyproject.toml") && has("function"):
		return Python, nil
	case has("main.py"):
		return PythonScript, nil
	case has("go.mod"):
		return Go, nil
	}
	files, err := SourceFiles(dir)
	if err != nil {
		return 0, err
	}
	const known = "a function has a kcl.mod, a go.mod, a main.py, a pyproject.toml beside a folder function, or only .gotmpl and .tmpl files"
	for _, name := range files {
		if extension := filepath.Ext(name); extension != ".gotmpl" && extension != ".tmpl" {
			return 0, fmt.Errorf("%s is in no known language, for it has %s: %s", dir, name, known)
		}
	}
	if len(files) == 0 {
		return 0, fmt.Errorf("%s is empty: %s", dir, known)
	}
	return Templates, nil
}

func (p *Project) embedded(dir string) (fn crossplane.Function, err error) {
	if _, err := (&function.Origin{Dir: ".", Root: p.Dir}).Resolve(dir); err != nil {
		return fn, fmt.Errorf("%s %w", dir, err)
	}
	written, err := LanguageOf(dir)
	if err != nil {
		return fn, err
	}
	switch fn.Spec.Folder = dir; written {
	case Templates:
		fn.Spec.Package, fn.Spec.Version = "function-go-templating", p.flavour.templatingRelease
	case KCL:
		fn.Spec.Package, fn.Spec.Version = "function-kcl", p.flavour.kclRelease
	}
	return fn, p.checkModels(dir, written)
}

// SourceFiles lists what is below a folder, but for what is hidden. It follows no link.
func SourceFiles(dir string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir():
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return files, nil
}
