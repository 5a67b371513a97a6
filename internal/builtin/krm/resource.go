package krm

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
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
	if scope.Of(id.Group, id.Kind) != scope.Cluster {
		id.Namespace = cmp.Or(r.Namespace(), "default")
	}
	return id
}

// CheckUnique fails if two resources have one identity.
func CheckUnique(items []*resource.Resource) error {
	identify := func(r *resource.Resource) (ID, bool) {
		id := IDOf(r)
		return id, id.Name != ""
	}
	for first, r := range parallel.Repeats(items, identify) {
		return ResourceError(r, fmt.Errorf("has the same identity as %s; rename or exclude one of them", first.Position()))
	}
	return nil
}

// IsLocalConfig reports whether a resource is marked as not meant for a cluster.
func IsLocalConfig(r *resource.Resource) bool {
	value := r.Annotation("config.kubernetes.io/local-config")
	return value != "" && value != "false"
}

// WithoutLocalConfig returns the resources that are not marked so.
func WithoutLocalConfig(items []*resource.Resource) []*resource.Resource {
	return parallel.Filter(items, func(r *resource.Resource) bool { return !IsLocalConfig(r) })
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

// IsNamesake reports whether a resource has the kind of a workload without being
// one, as a cloud provider's Deployment has. The releases go by the kind alone.
func IsNamesake(r *resource.Resource) bool {
	switch r.Kind() {
	case "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet":
		group, _ := r.GroupVersion()
		return strings.Contains(group, ".") && r.Root.Get("spec", "template", "spec") == nil
	}
	return false
}
