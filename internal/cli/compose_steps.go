package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/internal/xrender"
)

// load reads the arguments XR COMPOSITION [FUNCTIONS], and what the flags name.
func (f *composeFlags) load(args []string, stdin io.Reader) (*xrender.Catalog, *xrender.World, error) {
	functions := ""
	if len(args) > 2 {
		functions = args[2]
	}
	catalog, err := xrender.LoadCatalog(args[1], functions, splitAnnotations(f.annotations))
	if err != nil {
		return nil, nil, err
	}
	sources := f.sources
	sources.Composites, sources.Stdin, sources.Required = args[0], stdin, slices.Concat(sources.Required, f.extra)
	world, err := xrender.Load(catalog, sources)
	return catalog, world, err
}

// compositionLockDir returns COMPOSITION if it is a folder, and otherwise the folder that it is in.
func compositionLockDir(args []string) string {
	if info, err := os.Stat(args[1]); err == nil && info.IsDir() {
		return args[1]
	}
	return filepath.Dir(args[1])
}
