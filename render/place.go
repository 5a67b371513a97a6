package render

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource"
)

// spot is where a resource is written.
type spot struct {
	pkg, path string
	index     int
}

func spotOf(r *resource.Resource) spot { return spot{r.Package, r.Path, r.Index} }

// placer checks the output of steps. Most steps move nothing, so it remembers the spots that passed last.
type placer struct {
	pkg    string
	passed []spot
}

// place checks where a function has put its output, and gives new resources a package and a file.
func (p *placer) place(s Step, sent, output []*resource.Resource) error {
	isAt := func(r *resource.Resource, at spot) bool { return r.Path != "" && spotOf(r) == at }
	if p.pkg == s.Package && slices.EqualFunc(output, p.passed, isAt) {
		return nil
	}
	if err := s.assignSpots(sent, output); err != nil {
		return err
	}
	p.pkg, p.passed = s.Package, slices.Grow(p.passed[:0], len(output))
	for _, r := range output {
		p.passed = append(p.passed, spotOf(r))
	}
	return nil
}

func (s Step) assignSpots(sent, output []*resource.Resource) error {
	wasSent := sync.OnceValue(func() resourceSet { return setOf(sent) })
	defaulted := resourceSet{}
	for _, r := range output {
		if r.Package == "" {
			r.Package = s.Package
		}
		if r.Path == "" {
			if wasSent()[r] {
				continue // it came from a stream that gave it none
			}
			r.Path, defaulted[r] = path.Join(s.configDir(), r.DefaultPath()), true
		}
		r.Path = resource.CleanPath(r.Path)
		if err := resource.CheckPath(r.Path); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		if s.Package != "." && r.Package != s.Package && !strings.HasPrefix(r.Package, s.Package+"/") {
			return fmt.Errorf("%s: it was moved out of the package %s", r, s.Package)
		}
	}
	for other, r := range parallel.Repeats(output, func(r *resource.Resource) (spot, bool) { return spotOf(r), r.Path != "" }) {
		if defaulted[r] && r.Name() != "" || !defaulted[r] && r.Index != resource.NoIndex {
			return fmt.Errorf("%s and %s both claim %s at index %d", other, r, r.File(), max(r.Index, 0))
		}
	}
	return nil
}

// configDir is where new resources go: as in kpt, beside the step's config file,
// or above a folder named "functions".
func (s Step) configDir() string {
	if s.Config == nil {
		return "."
	}
	dir := path.Dir(s.Config.Path)
	if path.Base(dir) == "functions" {
		return path.Dir(dir)
	}
	return dir
}
