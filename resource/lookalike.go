package resource

import (
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// CheckIsOne fails for an object that is two resources with nothing between them,
// of which the last keys would count and the first resource be lost. It returns a [*yamltree.Error].
func CheckIsOne(root *yamltree.Node) error {
	repeats := root.Repeats()
	var identifying []string
	for _, repeat := range repeats {
		if key := repeat.Key; key == "apiVersion" || key == "kind" || key == "metadata" {
			identifying = append(identifying, key)
		}
	}
	slices.Sort(identifying)
	if len(slices.Compact(identifying)) < 2 {
		return nil
	}
	return &yamltree.Error{Line: repeats[0].Line, Message: fmt.Sprintf(
		`a second resource starts here, inside the one of line %d; put a line "---" between them, or in a list a "- " before it`, root.Line())}
}

// checkIsNoTemplate fails for a document that is YAML only by chance.
func checkIsNoTemplate(doc *yamltree.Document) error {
	if line := doc.CollectionKeyLine(); line > 0 {
		return &yamltree.Error{Line: line, Message: "a key is a mapping or a list, which Kubernetes refuses; " +
			"if this is a template's {{ ... }}, render the template first, and if it is text, put it in quotes"}
	}
	return nil
}

// Clashes returns a warning for each resource that is the same object in a cluster as an earlier one.
func Clashes(resources []*Resource) (warnings []string) {
	type identity struct{ group, kind, namespace, name string }
	identify := func(r *Resource) (identity, bool) {
		group, _ := r.GroupVersion()
		id := identity{group, r.Kind(), r.Namespace(), r.Name()}
		return id, id.name != "" && r.IsForACluster()
	}
	for first, r := range parallel.Repeats(resources, identify) {
		warnings = append(warnings, fmt.Sprintf("%s is in both %s and %s, and a cluster keeps only the one that is applied last", r, first.where(), r.where()))
	}
	return warnings
}

// where returns the resource's position if it is still in the file that it was read from, and otherwise its file.
func (r *Resource) where() string {
	if r.origin != nil && (r.Path == "" || r.origin.file.name == r.File()) {
		return r.Position()
	}
	return r.File()
}
