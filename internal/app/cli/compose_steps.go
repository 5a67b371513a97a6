package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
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
	sources.ContextFiles, sources.ContextValues = splitContext(sources.ContextFiles), splitContext(sources.ContextValues)
	world, err := xrender.Load(catalog, sources)
	return catalog, world, err
}

// splitContext splits at a ";" that is not written "\;", as Crossplane's CLI does, but
// only between a whole value and a KEY=, so that quoted text can hold one.
func splitContext(flags []string) (pairs []string) {
	isWhole := func(pair string) bool {
		_, value, _ := strings.Cut(pair, "=")
		_, err := manifest.ParseValue([]byte(value))
		return err == nil
	}
	for _, flag := range flags {
		pieces := strings.Split(flag, ";")
		pair := pieces[0]
		for _, piece := range pieces[1:] {
			key, _, hasKey := strings.Cut(piece, "=")
			if before, escaped := strings.CutSuffix(pair, `\`); escaped || !hasKey || strings.Contains(key, " ") || !isWhole(pair) {
				pair = before + ";" + piece
			} else {
				pairs, pair = append(pairs, pair), piece
			}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}
