package toolchain

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

const goLoader = `//go:build go1.21

package main

import function %q

func load() (instance, handle any) {
	%s
}
`

// writeGoMain returns the package to build. For a function that is not a program
// already, it writes one in a folder of the module at root.
func writeGoMain(source Source, root, folder string) (string, error) {
	goMod, err := os.ReadFile(filepath.Join(source.Dir, "go.mod"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("the project has no go.mod: make one with `go mod init function`")
	} else if err != nil {
		return "", err
	}
	module := modfile.ModulePath(goMod)
	if module == "" {
		return "", errors.New("go.mod names no module: begin it with `module function`")
	}
	found, err := readGoPackage(source.Dir)
	if err != nil {
		return "", err
	}

	kind := source.File.Kind()
	var load string
	switch {
	case found.isMain:
		return ".", nil
	case kind == funcyaml.KRM || kind == funcyaml.Composition:
		return "", fmt.Errorf("a %s function in Go is a program: its folder needs a package main", kind)
	case found.hasNew == found.hasHandle:
		return "", errors.New("the package in the project's folder must have either a func New or a func Handle, and not both")
	case found.hasNew:
		load = "f := function.New()\n\treturn f, f.Handle"
	default:
		load = "return nil, function.Handle"
	}
	dir := filepath.Join(root, filepath.FromSlash(folder))
	return "./" + folder, errors.Join(
		writeFile(filepath.Join(dir, "load.go"), fmt.Appendf(nil, goLoader, module, load), 0o644),
		writeFile(filepath.Join(dir, "adapt.go"), scaffold("go/"+string(kind)+".go"), 0o644),
		writeFile(filepath.Join(dir, "serve.go"), scaffold("go/serve.go"), 0o644))
}

// goPackage is what a project's root package declares.
type goPackage struct{ isMain, hasNew, hasHandle bool }

func readGoPackage(dir string) (found goPackage, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return found, err
	}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name[0] == '.' || name[0] == '_' {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return found, err
		}
		if isGoScript(file) {
			continue
		}
		found.isMain = file.Name.Name == "main"
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil {
				found.hasNew = found.hasNew || function.Name.Name == "New"
				found.hasHandle = found.hasHandle || function.Name.Name == "Handle"
			}
		}
	}
	return found, nil
}

// isGoScript reports whether a file keeps itself out of builds, as a generator does.
func isGoScript(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return group.Pos() < file.Package && slices.ContainsFunc(group.List, func(comment *ast.Comment) bool {
			condition, err := constraint.Parse(comment.Text)
			return err == nil && slices.Contains([]string{"ignore", "tools", "generate", "mage"}, condition.String())
		})
	})
}
