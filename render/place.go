package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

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

// place checks a function's output, and gives new resources a package and a file.
func (p *placer) place(s Step, sent, output []*resource.Resource) error {
	err := parallel.EachIfMany(len(output), func(i int) error {
		if err := output[i].Validate(); err != nil {
			return fmt.Errorf("in its output, %s: %w", cmp.Or(output[i].Position(), "an item"), err)
		}
		return nil
	})
	isAt := func(r *resource.Resource, at spot) bool { return r.Path != "" && spotOf(r) == at }
	if err != nil || p.pkg == s.Package && slices.EqualFunc(output, p.passed, isAt) {
		return err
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
	var wasSent resourceSet
	taken := make(map[spot]*resource.Resource, len(output))
	for _, r := range output {
		if r.Package == "" {
			r.Package = s.Package
		}
		needsOwnSpot := r.Index != resource.NoIndex
		if r.Path == "" {
			if wasSent == nil {
				wasSent = setOf(sent)
			}
			if wasSent[r] {
				continue // it came from a stream that gave it none
			}
			r.Path, needsOwnSpot = path.Join(s.configDir(), r.DefaultPath()), r.Name() != ""
		}
		r.Path = resource.CleanPath(r.Path)
		if err := resource.CheckPath(r.Path); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		if s.Package != "." && r.Package != s.Package && !strings.HasPrefix(r.Package, s.Package+"/") {
			return fmt.Errorf("%s: it was moved out of the package %s", r, s.Package)
		}
		if other := taken[spotOf(r)]; other != nil && needsOwnSpot {
			return fmt.Errorf("%s and %s both claim %s at index %d", other, r, r.File(), max(r.Index, 0))
		}
		taken[spotOf(r)] = r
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
