package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// compositionSteps returns the steps for the arguments XR COMPOSITION [FUNCTIONS], and the folder of their lock.
// They are those of every Composition, since only running one shows which XRs it composes.
func (a *app) compositionSteps(_ context.Context, args []string) (steps []plan.Step, lockDir string, err error) {
	catalog, err := loadCatalog(args, nil)
	if err != nil {
		return nil, "", err
	}
	if _, err := xrender.Load(catalog, xrender.Sources{Composites: args[0], Stdin: a.stdin}); err != nil {
		return nil, "", err
	}
	steps, err = catalog.Steps()
	return steps, compositionLockDir(args), err
}

func loadCatalog(args, annotations []string) (*xrender.Catalog, error) {
	functions := ""
	if len(args) > 2 {
		functions = args[2]
	}
	return xrender.LoadCatalog(args[1], functions, annotations)
}

// compositionLockDir returns COMPOSITION if it is a folder, and otherwise the folder that it is in.
func compositionLockDir(args []string) string {
	if info, err := os.Stat(args[1]); err == nil && info.IsDir() {
		return args[1]
	}
	return filepath.Dir(args[1])
}
