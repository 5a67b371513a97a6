package selection

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/gittree"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// changes has absolute paths.
type changes struct {
	// within has each changed path, and the folders above it.
	within map[string]bool
	// allBelow has the folders in which everything counts as changed: a submodule, or one whose lock or Kptfile is different.
	allBelow map[string]bool
}

// changesSince asks the repository that holds all of the arguments, once for all packages.
func changesSince(ctx context.Context, ref string, args []entry) (changes, error) {
	revision, err := gittree.FindIn(ctx, commonFolder(args), ref)
	if err != nil {
		return changes{}, err
	}
	names, err := revision.Changed(ctx)
	c := changes{map[string]bool{}, map[string]bool{}}
	for _, name := range names {
		name = filepath.Join(revision.Top, name)
		c.allBelow[name] = true
		if dir, base := filepath.Split(name); base == v1alpha1.LockFileName || base == kpt.FileName {
			c.allBelow[filepath.Clean(dir)] = true
		}
		for ; !c.within[name]; name = filepath.Dir(name) {
			c.within[name] = true
		}
	}
	return c, err
}

func (c changes) affect(name string) bool {
	return c.within[name] || slices.ContainsFunc(paths.Upwards(name), func(dir string) bool { return c.allBelow[dir] })
}

// commonFolder returns the deepest folder that holds every entry which exists, or "" if none does.
func commonFolder(entries []entry) (common string) {
	for _, e := range entries {
		if e.resolved == "" {
			continue
		}
		above := paths.Upwards(e.resolved)
		if common == "" {
			common = e.resolved
		}
		for !slices.Contains(above, common) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	if paths.IsFile(common) {
		return filepath.Dir(common)
	}
	return common
}
