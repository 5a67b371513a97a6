package frontend

import (
	"io"

	"github.com/fnpipe/fnpipe/internal/base/textdiff"
	"github.com/fnpipe/fnpipe/resource"
)

// Verb returns create, delete or change.
func Verb(c resource.Change) string {
	switch {
	case c.Created:
		return "create"
	case c.Deleted:
		return "delete"
	default:
		return "change"
	}
}

// WriteDiff prints a change as git would.
func WriteDiff(w io.Writer, c resource.Change, colour bool) error {
	oldName, newName := "a/"+c.Name, "b/"+c.Name
	if c.Created {
		oldName = "/dev/null"
	} else if c.Deleted {
		newName = "/dev/null"
	}
	return textdiff.Write(w, oldName, newName, c.Before, c.After, colour)
}

// WarnOfOverwritten names the resources that changes would lose.
func WarnOfOverwritten(out Console, changes []resource.Change) {
	for _, c := range changes {
		for _, name := range c.Overwritten {
			out.Warnf("a function's output replaces %s, which it was not given, and so deletes %s", c.Name, name)
		}
	}
}
