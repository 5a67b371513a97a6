package render

import (
	"slices"
	"strconv"

	"github.com/fnpipe/fnpipe/internal/base/parallel"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/resource"
)

// input returns the resources that a step is given, which for a validator are copies. The slice may be the caller's.
func (s Step) input(resources []*resource.Resource) []*resource.Resource {
	if !s.selectsAll() {
		resources = parallel.Filter(resources, s.selects)
	}
	if !s.Validator {
		return resources
	}
	copies := make([]*resource.Resource, len(resources))
	for i, r := range resources {
		copies[i] = r.Clone()
	}
	return copies
}

func (s Step) selectsAll() bool { return len(s.Spec.Selectors)+len(s.Spec.Exclude) == 0 }

func (s Step) selects(r *resource.Resource) bool {
	matches := func(selector kpt.Selector) bool { return matches(selector, r) }
	excludes := func(selector kpt.Selector) bool { return !selector.IsEmpty() && matches(selector) }
	return (len(s.Spec.Selectors) == 0 || slices.ContainsFunc(s.Spec.Selectors, matches)) &&
		!slices.ContainsFunc(s.Spec.Exclude, excludes)
}

func matches(s kpt.Selector, r *resource.Resource) bool {
	differs := func(want string, have func() string) bool { return want != "" && want != have() }
	if differs(s.Kind, r.Kind) || differs(s.Name, r.Name) || differs(s.APIVersion, r.APIVersion) || differs(s.Namespace, r.Namespace) {
		return false
	}
	for key, want := range s.Labels {
		if label := r.Root.Get("metadata", "labels", key); label == nil || label.Text() != want {
			return false
		}
	}
	for key, want := range s.Annotations {
		if have, ok := annotationOf(r, key); !ok || have != want {
			return false
		}
	}
	return true
}

// annotationOf includes the annotations of place, by which packages select files.
func annotationOf(r *resource.Resource, key string) (string, bool) {
	switch key {
	case resource.PathAnnotation, resource.LegacyPathAnnotation:
		return r.Path, true
	case resource.IndexAnnotation, resource.LegacyIndexAnnotation:
		return strconv.Itoa(r.Index), true
	}
	annotation := r.Root.Get("metadata", "annotations", key)
	return annotation.Text(), annotation != nil
}

type resourceSet map[*resource.Resource]bool

func setOf(resources []*resource.Resource) resourceSet {
	set := make(resourceSet, len(resources))
	for _, r := range resources {
		set[r] = true
	}
	return set
}

// merge puts a function's output back among the resources that it did not see.
// Each keeps its position, and new ones go last.
func merge(all, output []*resource.Resource, selected resourceSet) (merged []*resource.Resource) {
	returned := setOf(output)
	for _, r := range all {
		if !selected[r] || returned[r] {
			merged = append(merged, r)
		}
	}
	for _, r := range output {
		if !selected[r] {
			merged = append(merged, r)
		}
	}
	return merged
}
