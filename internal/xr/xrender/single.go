package xrender

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/plan"
)

// Opened is a Composition whose functions are ready to be called.
type Opened struct {
	*compose.Pipeline
	// Notes are the plan's caveats.
	Notes []string
	Reads func() *mock.Reads
}

// NewCatalog returns one with no Composition, for a caller that finds them itself and uses [Catalog.Open].
func NewCatalog(project string, templateDirs []string, functions []manifest.Document) (c *Catalog, err error) {
	c = &Catalog{functions: map[string]crossplane.Function{}}
	for _, d := range functions {
		if err := c.addFunction(d); err != nil {
			return nil, err
		}
	}
	if project != "" {
		if c.project, err = xproject.Load(project); err != nil {
			return nil, err
		}
	}
	c.templateDirs, err = parseTemplateDirs(templateDirs)
	return c, err
}

// Open plans a Composition whose steps may read the folder root, or none if that is empty. A function
// is the catalog's, the project's, one of installed, or else an ID. It leaves the catalog as it is.
func (c *Catalog) Open(ctx context.Context, planner *plan.Planner, d manifest.Document, root string, installed map[string]crossplane.Function) (*Opened, error) {
	one := &Catalog{
		root: root, project: c.project, templateDirs: c.templateDirs, functions: map[string]crossplane.Function{}, positions: map[string]string{},
		documents: map[*crossplane.Composition]manifest.Document{}, origins: map[*crossplane.Composition][]*function.Origin{},
	}
	if err := one.addComposition(d); err != nil {
		return nil, err
	}
	composition := one.compositions[0]
	for _, step := range composition.Spec.Pipeline {
		name := step.FunctionRef.Name
		if fn, err := c.lookUp(name); err == nil {
			one.functions[name] = fn
		} else if fn, found := installed[name]; found || c.project == nil || root == "" {
			one.functions[name] = fn
		}
	}
	p, err := one.open(ctx, planner, composition)
	if err != nil {
		return nil, err
	}
	return &Opened{Pipeline: p.Pipeline, Notes: slices.Clip(p.notes), Reads: p.reads}, nil
}

// ManifestKind returns the kind of a Composition, Function or XRD, and otherwise "".
func ManifestKind(id object.Identity) string { return manifestKind(id) }

// CompositeFor returns the composite resource that Crossplane makes for a claim.
func CompositeFor(claim *structpb.Struct, definition *crossplane.Definition) *structpb.Struct {
	return compositeFor(claim, definition, newObserved(nil))
}
