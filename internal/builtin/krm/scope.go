package krm

import (
	"cmp"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/parallel"

	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

type groupKind struct{ group, kind string }

// definition is what a CustomResourceDefinition says of its kind.
type definition struct {
	scope   scope.Scope
	schemas map[string]*yamltree.Node // by version
}

func indexDefinitions(items []*resource.Resource) func() map[groupKind]definition {
	return sync.OnceValue(func() map[groupKind]definition {
		definitions := map[groupKind]definition{}
		for _, r := range parallel.Filter(items, IsDefinition) {
			spec := r.Root.Get("spec")
			d := definition{scope.Parse(cmp.Or(spec.Get("scope").Text(), "Namespaced")), map[string]*yamltree.Node{}}
			for _, version := range spec.Get("versions").Items() {
				d.schemas[version.Get("name").Text()] = version.Get("schema", "openAPIV3Schema")
			}
			definitions[groupKind{spec.Get("group").Text(), spec.Get("names", "kind").Text()}] = d
		}
		return definitions
	})
}

// IsDefinition reports whether a resource is a CustomResourceDefinition.
func IsDefinition(r *resource.Resource) bool {
	return Type{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}.Selects(TypeOf(r))
}

// Scope returns the scope of a well-known type, or of one whose CRD the step was given.
func (s *Step) Scope(t Type) scope.Scope {
	if known := scope.Of(t.Group, t.Kind); known != scope.Unknown {
		return known
	}
	return s.definitions()[groupKind{t.Group, t.Kind}].scope
}
