package registry

import (
	"cmp"
	"slices"

	"github.com/fnpipe/fnpipe/function"
)

// NewestFirst returns the exact versions that a tag admits, with prereleases last, as the planner ranks them.
func NewestFirst(tags []string, wanted function.Tag) []string {
	versions := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return function.Tag(tag).Version() == nil || !wanted.Admits(tag) })
	slices.SortFunc(versions, func(a, b string) int {
		x, y := function.Tag(a).Version(), function.Tag(b).Version()
		return cmp.Or(cmp.Compare(min(len(x.Prerelease()), 1), min(len(y.Prerelease()), 1)), y.Compare(x), cmp.Compare(b, a))
	})
	return versions
}
