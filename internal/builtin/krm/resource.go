package krm

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/resource"
)

// Type is a group, version and kind. As a pattern, its empty fields match anything.
type Type struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

// TypeOf returns a resource's type.
func TypeOf(r *resource.Resource) Type {
	group, version := r.GroupVersion()
	return Type{group, version, r.Kind()}
}

// Selects reports whether the pattern t matches a resource's type.
func (t Type) Selects(other Type) bool {
	return (t.Kind == "" || t.Kind == other.Kind) &&
		(t.Group == "" || t.Group == other.Group) &&
		(t.Version == "" || t.Version == other.Version)
}

// Overlaps is the looser test of kpt's SDK, in which an empty field on either
// side, such as the core group, matches anything.
func (t Type) Overlaps(other Type) bool {
	overlap := func(a, b string) bool { return a == b || a == "" || b == "" }
	return overlap(t.Kind, other.Kind) && overlap(t.Group, other.Group) && overlap(t.Version, other.Version)
}

// ID tells one resource from another.
type ID struct {
	Type
	// Namespace is empty for a type known to be cluster-scoped, and otherwise
	// "default" if the resource names none.
	Namespace string
	Name      string
}

// IDOf returns a resource's identity.
func IDOf(r *resource.Resource) ID {
	id := ID{Type: TypeOf(r), Name: r.Name()}
	if id.Scope() != ClusterScoped {
		id.Namespace = cmp.Or(r.Namespace(), "default")
	}
	return id
}

// CheckUnique fails if two resources have one identity.
func CheckUnique(items []*resource.Resource) error {
	seen := make(map[ID]*resource.Resource, len(items))
	for _, r := range items {
		id := IDOf(r)
		if first := seen[id]; first != nil {
			return ResourceError(r, fmt.Errorf("has the same identity as %s; rename or exclude one of them", first.Position()))
		}
		seen[id] = r
	}
	return nil
}

// IsLocalConfig reports whether a resource is marked as not meant for a cluster.
func IsLocalConfig(r *resource.Resource) bool {
	value := r.Annotation("config.kubernetes.io/local-config")
	return value != "" && value != "false"
}

// ResourceError says which resource an error is about. It returns nil for nil.
func ResourceError(r *resource.Resource, err error) error {
	switch {
	case err == nil:
		return nil
	case r.Position() == r.String():
		return fmt.Errorf("%s: %w", r, err)
	default:
		return fmt.Errorf("%s: %s: %w", r.Position(), r, err)
	}
}

const dependsOnAnnotation = "config.kubernetes.io/depends-on"

// Dependency is the resource that a depends-on annotation names.
type Dependency struct{ Group, Kind, Namespace, Name string }

// DependencyOf reads a resource's depends-on annotation. Like the catalog's
// functions, it does not understand a list of several.
func DependencyOf(r *resource.Resource) (Dependency, bool) {
	text := r.Annotation(dependsOnAnnotation)
	if text == "" || strings.ContainsAny(text, ",: \n") {
		return Dependency{}, false
	}
	switch part := strings.Split(text, "/"); {
	case len(part) == 3:
		return Dependency{Group: part[0], Kind: part[1], Name: part[2]}, true
	case len(part) == 5 && part[1] == "namespaces" && part[2] != "":
		return Dependency{Group: part[0], Namespace: part[2], Kind: part[3], Name: part[4]}, true
	}
	return Dependency{}, false
}

// SetDependency rewrites the annotation that [DependencyOf] read.
func SetDependency(r *resource.Resource, d Dependency) {
	parts := []string{d.Group, d.Kind, d.Name}
	if d.Namespace != "" {
		parts = []string{d.Group, "namespaces", d.Namespace, d.Kind, d.Name}
	}
	r.Root.Edit("metadata", "annotations").SetString(dependsOnAnnotation, strings.Join(parts, "/"))
}

// Count returns a number with its noun, in the plural where needed.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
