package kclprogram

import (
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// IsKCLRun reports whether an object is a KCLRun, which is never an item of a program's.
func IsKCLRun(object *yamltree.Node) bool {
	return object.Get("apiVersion").Text() == "krm.kcl.dev/v1alpha1" && object.Get("kind").Text() == "KCLRun"
}

// outputOf takes the items from a list named so, from a stream of documents, or else from the whole output.
func outputOf(rsp kclapi.Response) (Output, error) {
	out := Output{Log: rsp.Log}
	documents, err := yamltree.Parse(rsp.YAML + "\n")
	if err != nil {
		return out, fmt.Errorf("the program's output cannot be read: %w", err)
	}
	var roots []*yamltree.Node
	for _, d := range documents {
		if !d.Root.IsNull() {
			roots, out.Last = append(roots, d.Root), d.Root
		}
	}
	switch items := out.Last.Get("items"); {
	case len(roots) != 1:
		out.Items = slices.DeleteFunc(roots, IsKCLRun)
	case items.IsNull():
		out.Items, out.Whole = roots, true
	case items.Kind() != yamltree.Sequence:
		return out, fmt.Errorf("the program's items is %s, not a list", items.Kind())
	default:
		for _, item := range items.Items() {
			out.Items = append(out.Items, item)
		}
	}
	return out, nil
}
