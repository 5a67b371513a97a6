package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// sourcesOf joins the arguments XR COMPOSITION [FUNCTIONS] to what the flags name.
func (f *composeFlags) sourcesOf(args []string, stdin io.Reader) xrender.Sources {
	sources := f.sources
	sources.Composites, sources.Compositions, sources.Stdin = args[0], args[1], stdin
	if len(args) > 2 {
		sources.Functions = args[2]
	} else if sources.Project == "" {
		sources.Project = frontend.FindProject(sources.Compositions)
	}
	sources.Required, sources.Annotations = slices.Concat(sources.Required, f.extra), splitAnnotations(sources.Annotations)
	sources.ContextFiles, sources.ContextValues = splitContext(sources.ContextFiles), splitContext(sources.ContextValues)
	return sources
}

// splitAnnotations splits at a comma only before a DOMAIN/NAME=, so that a command line can hold one.
func splitAnnotations(flags []string) (pairs []string) {
	for _, flag := range flags {
		for i, piece := range strings.Split(flag, ",") {
			if key, _, ok := strings.Cut(piece, "="); i == 0 || ok && strings.Contains(key, "/") && !strings.Contains(key, " ") {
				pairs = append(pairs, piece)
			} else {
				pairs[len(pairs)-1] += "," + piece
			}
		}
	}
	return pairs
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
