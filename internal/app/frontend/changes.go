package frontend

import (
	"io"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/textdiff"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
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

// WriteDiff prints a tree's changes as git would, but for the values of Secrets.
func WriteDiff(w io.Writer, diff sensitive.Diff, tree *resource.Tree, changes []resource.Change) error {
	// A copy of a secret may stand in another file than its Secret.
	diff.Known = &sensitive.Values{}
	diff.Known.AddResources(tree.Resources)
	for _, c := range changes {
		diff.Known.AddText(c.Before)
		diff.Known.AddText(c.After)
	}
	for _, c := range changes {
		name := strings.TrimPrefix(c.Name, "/")
		before, after := textdiff.Side{Name: "a/" + name, Text: c.Before}, textdiff.Side{Name: "b/" + name, Text: c.After}
		if c.Created {
			before.Name = "/dev/null"
		} else if c.Deleted {
			after.Name = "/dev/null"
		}
		if err := diff.Write(w, before, after); err != nil {
			return err
		}
	}
	return nil
}
