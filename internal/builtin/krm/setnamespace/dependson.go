package setnamespace

import (
	"cmp"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
)

// dependent is a resource that depends on a namespaced one of the same package.
type dependent struct {
	*resource.Resource
	on krm.Dependency
}

// findDependencies must see the resources before they move.
func (m *mover) findDependencies(items []*resource.Resource) []dependent {
	var candidates []dependent
	for _, r := range items {
		if on, ok := krm.DependencyOf(r); ok && on.Namespace != "" && (m.rewritten || holdsNamespace(r)) {
			candidates = append(candidates, dependent{r, on})
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	present := make(map[krm.Dependency]bool, len(items))
	for _, r := range items {
		t := krm.TypeOf(r)
		switch {
		case !isNamespaced(r, t):
		case m.rewritten:
			present[krm.Dependency{Group: t.Group, Kind: t.Kind, Namespace: cmp.Or(r.Namespace(), "default"), Name: r.Name()}] = true
		default: // v0.4.1 takes "v1" for the name of the core group, and so never finds its resources.
			present[krm.Dependency{Group: cmp.Or(t.Group, t.Version), Kind: t.Kind, Name: r.Name()}] = true
		}
	}
	var dependents []dependent
	for _, d := range candidates {
		key := d.on
		if !m.rewritten {
			key.Namespace = ""
		}
		if present[key] {
			dependents = append(dependents, d)
		}
	}
	return dependents
}

// holdsNamespace reports whether v0.4.1 looks at a resource at all.
func holdsNamespace(r *resource.Resource) bool {
	t := krm.TypeOf(r)
	switch t.Kind {
	case "Namespace", "CustomResourceDefinition", "APIService":
		return t.Version == "v1"
	case "ClusterRoleBinding":
		for _, subject := range r.Root.Get("subjects").Items() {
			if subject.Get("namespace") != nil {
				return true
			}
		}
	}
	return isNamespaced(r, t)
}

// follow points the annotations at the new namespace.
func (m *mover) follow(dependents []dependent) {
	for _, d := range dependents {
		moved := m.vacated[d.on.Namespace]
		if m.rewritten {
			moved = m.Matcher == "" || m.Matcher == d.on.Namespace
		}
		if moved {
			d.on.Namespace = m.Namespace
			krm.SetDependency(d.Resource, d.on)
		}
	}
}
