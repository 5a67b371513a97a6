package xfn

import (
	"fmt"

	"github.com/fnpipe/fnpipe/internal/builtin"
)

// Change is a behaviour that one release lacks and a later one has, where the
// source of the releases between them has not been compared.
type Change struct {
	// What completes "whether the release ...".
	What          string
	Without, With builtin.Release
}

// In reports whether a release has the change. It fails for one in between, so
// it is asked only where the answer decides the result.
func (c Change) In(release builtin.Release) (bool, error) {
	if c.Without.AtLeast(release) || release.AtLeast(c.With) {
		return release.AtLeast(c.With), nil
	}
	return false, fmt.Errorf("the builtin does not know whether release %s %s, as %s does; pin %[3]s, or run the function's image", release, c.What, c.With)
}
