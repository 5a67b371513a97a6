// Command crossvet type-checks and vets packages as they are built for other systems.
//
//	crossvet GOOS[,GOOS...] PACKAGE...
//
// "go vet" would first compile every dependency for each system, which takes thirty times as long.
// The checks that need facts about dependencies are left to the vet of the host's build.
package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: crossvet GOOS[,GOOS...] PACKAGE...")
	}
	for system := range strings.SplitSeq(os.Args[1], ",") {
		if err := check(system, os.Args[2:]); err != nil {
			log.Fatalf("%s: %v", system, err)
		}
	}
}

func check(system string, patterns []string) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	roots, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax, Env: append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
		ParseFile: func(files *token.FileSet, name string, text []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, text, parser.ParseComments|parser.SkipObjectResolution)
			if err == nil && !strings.HasPrefix(name, here+string(os.PathSeparator)) {
				dropBodies(file)
			}
			return file, err
		},
	}, patterns...)
	if err != nil {
		return err
	}
	var faults []error
	for _, root := range roots {
		root.IllTyped = false // as it is called for the imports that its dependencies no longer use
		for _, fault := range root.Errors {
			faults = append(faults, fault)
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	graph, err := checker.Analyze(slices.DeleteFunc(slices.Clone(vet.Suite), needsFacts), roots, nil)
	if err != nil {
		return err
	}
	for _, action := range graph.Roots {
		faults = append(faults, action.Err)
		for _, finding := range action.Diagnostics {
			faults = append(faults, errors.New(action.Package.Fset.Position(finding.Pos).String()+": "+finding.Message))
		}
	}
	return errors.Join(faults...)
}

// dropBodies leaves of a dependency what its importers can see.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			function.Body.List = nil
		}
	}
}

func needsFacts(a *analysis.Analyzer) bool {
	return len(a.FactTypes) > 0 || slices.ContainsFunc(a.Requires, needsFacts)
}
