package toolchain

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	imported, err := source.importPath()
	if err != nil {
		return "", err
	}
	found, err := readGoPackage(source)
	if err != nil {
		return "", err
	}

	kind := source.File.Kind()
	constructor, handle, load := found.functions["New"], found.functions["Handle"], "return nil, function.Handle"
	switch {
	case found.isMain:
		return ".", nil
	case kind == funcyaml.KRM || kind == funcyaml.Composition:
		return "", fmt.Errorf("a %s function in Go is a program: its folder needs a package main", kind)
	case (constructor == nil) == (handle == nil):
		return "", errors.New("the package in the project's folder must have either a func New or a func Handle, and not both")
	case constructor != nil:
		handle, load = found.functions[qualifier(constructor.Type.Results)+"Handle"], "f := function.New()\n\treturn f, f.Handle"
	}
	if err := found.checkHandle(handle, kind); err != nil {
		return "", err
	}
	dir := filepath.Join(root, filepath.FromSlash(folder))
	return "./" + folder, errors.Join(
		writeFile(filepath.Join(dir, "load.go"), fmt.Appendf(nil, goLoader, imported, load), 0o644),
		writeFile(filepath.Join(dir, "adapt.go"), scaffold("go/"+string(kind)+".go"), 0o644),
		writeFile(filepath.Join(dir, "serve.go"), scaffold("go/serve.go"), 0o644))
}

// goPackage is what a project's root package declares.
type goPackage struct {
	isMain bool
	files  *token.FileSet
	// functions has a method under its type's name, a dot and its own.
	functions map[string]*ast.FuncDecl
}

func readGoPackage(source Source) (goPackage, error) {
	found := goPackage{files: token.NewFileSet(), functions: map[string]*ast.FuncDecl{}}
	for _, name := range source.Files {
		if strings.Contains(name, "/") || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name[0] == '.' || name[0] == '_' {
			continue
		}
		text, err := os.ReadFile(filepath.Join(source.Dir, name))
		if err != nil {
			return found, err
		}
		file, err := parser.ParseFile(found.files, name, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return found, err
		}
		if isGoScript(file) {
			continue
		}
		found.isMain = file.Name.Name == "main"
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				found.functions[qualifier(function.Recv)+function.Name.Name] = function
			}
		}
	}
	return found, nil
}

// qualifier returns the name of the first field's type and a dot, if there is a field.
func qualifier(fields *ast.FieldList) string {
	if fields.NumFields() == 0 {
		return ""
	}
	typ := fields.List[0].Type
	if pointer, ok := typ.(*ast.StarExpr); ok {
		typ = pointer.X
	}
	return fmt.Sprint(typ) + "."
}

// checkHandle catches a Handle for the other kind of function before it is deployed.
// Types are left to the scaffold, which also sees a method that is declared elsewhere.
func (p goPackage) checkHandle(handle *ast.FuncDecl, kind funcyaml.Kind) error {
	if handle == nil {
		return nil
	}
	parameters := handle.Type.Params
	switch {
	case kind == funcyaml.HTTP && (parameters.NumFields() < 2 || handle.Type.Results.NumFields() > 0):
		return fmt.Errorf("%s: Handle must be a func(http.ResponseWriter, *http.Request), unless func.yaml has `invoke: cloudevent`", p.files.Position(handle.Pos()))
	case kind == funcyaml.CloudEvent && slices.ContainsFunc(parameters.List, func(field *ast.Field) bool {
		_, isPointer := field.Type.(*ast.StarExpr)
		return isPointer
	}):
		return fmt.Errorf("%s: with `invoke: cloudevent`, Handle must be a func(context.Context, event.Event) (*event.Event, error), or that with parts left out", p.files.Position(handle.Pos()))
	}
	return nil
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
