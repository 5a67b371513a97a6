package composite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/openapi"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/plan"
)

// planLifetime is how long a moved tag or a changed schema can go unnoticed.
const planLifetime = 5 * time.Minute

// composition is a Composition of the cluster, decoded.
type composition struct {
	*crossplane.Composition
	version string

	mu   sync.Mutex
	plan *planned
}

// planned is a pipeline that all the XRs of a Composition share.
type planned struct {
	// planner and functions, the Functions' resource versions, are what it was made from.
	planner   *plan.Planner
	functions string
	expires   time.Time
	open      func() (*compose.Pipeline, error)
	schemas   *schemas
}

// pipelines holds the Compositions of one kind, so each is decoded and planned once.
type pipelines struct {
	mu     sync.Mutex
	byName map[string]*composition
}

func (p *pipelines) update(listed []*unstructured.Unstructured) (map[string]*composition, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := make(map[string]*composition, len(listed))
	for _, o := range listed {
		c := p.byName[o.GetName()]
		if c == nil || c.version != o.GetResourceVersion() {
			c = &composition{Composition: &crossplane.Composition{}, version: o.GetResourceVersion()}
			if err := decode(o.Object, c.Composition); err != nil {
				return nil, fmt.Errorf("the Composition %s: %w", o.GetName(), err)
			}
		}
		current[o.GetName()] = c
	}
	p.byName = current
	return current, nil
}

func (k *kind) ownSource(kind string) watch.Source {
	return k.sourceOf(cluster.GroupVersion.WithKind(kind), "")
}

func (k *kind) isComposedBy(composition *unstructured.Unstructured) bool {
	apiVersion, _, _ := unstructured.NestedString(composition.Object, "spec", "compositeTypeRef", "apiVersion")
	kind, _, _ := unstructured.NestedString(composition.Object, "spec", "compositeTypeRef", "kind")
	return kind == k.gvk.Kind && apiVersion == k.gvk.GroupVersion().String()
}

// Select takes the first by name of the Compositions that suit the XR.
func (p *pass) Select(ctx context.Context, composite *structpb.Struct) (*crossplane.Composition, error) {
	listed, err := p.reads.List(ctx, p.ownSource(crossplane.CompositionKind), watch.Query{Match: p.isComposedBy})
	if err != nil {
		return nil, err
	}
	byName, err := p.pipelines.update(listed)
	if err != nil {
		return nil, err
	}
	candidates := make([]*crossplane.Composition, 0, len(byName))
	for _, c := range byName {
		candidates = append(candidates, c.Composition)
	}
	matches, err := compose.Select(composite, p.definition, candidates)
	if err != nil {
		return nil, err
	}
	name := matches[0].Metadata.Name
	if len(matches) > 1 {
		p.notef("SelectComposition", "%d Compositions suit it; using %s", len(matches), name)
	}
	p.selected = byName[name]
	return matches[0], nil
}

// Run runs the pipeline of the Composition that Select returned.
func (p *pass) Run(ctx context.Context, _ *crossplane.Composition, request compose.Request) (*compose.Outcome, error) {
	planned, err := p.planFor(ctx, p.selected)
	if err != nil {
		return nil, err
	}
	pipeline, err := planned.open()
	if err != nil {
		p.selected.discard(planned)
		return nil, err
	}
	request.Schemas = planned.schemas
	logging := function.WithLog(ctx, func(text string) { log.FromContext(ctx).Info("a step printed", "text", text) })
	var outcome *compose.Outcome
	err = p.queue.unlessDeleted(logging, requestFor(p.stored), func(ctx context.Context) (err error) {
		outcome, err = pipeline.Run(ctx, request)
		return err
	})
	// The runner may no longer have what it offered.
	if _, fatal := errors.AsType[*compose.FatalError](err); err != nil && !fatal {
		p.selected.discard(planned)
	}
	return outcome, err
}

// planFor returns the Composition's plan, or a new one if what that rests on has changed.
func (p *pass) planFor(ctx context.Context, c *composition) (*planned, error) {
	functions := map[string]*unstructured.Unstructured{}
	var versions strings.Builder
	for _, step := range c.Spec.Pipeline {
		fn, err := p.reads.Get(ctx, p.ownSource(crossplane.FunctionKind), step.FunctionRef.Name)
		if err != nil {
			return nil, err
		}
		if versions.WriteString(","); fn != nil {
			functions[fn.GetName()] = fn
			versions.WriteString(fn.GetResourceVersion())
		}
	}
	planner := p.planner.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.plan; old == nil || old.planner != planner || old.functions != versions.String() || time.Now().After(old.expires) {
		c.plan = &planned{
			planner: planner, functions: versions.String(), expires: time.Now().Add(planLifetime), schemas: &schemas{client: openapi.NewClientWithContext(p.discovery)},
			open: sync.OnceValues(func() (*compose.Pipeline, error) { return openPipeline(ctx, planner, c.Composition, functions) }),
		}
	}
	return c.plan, nil
}

// discard makes the next pass plan again.
func (c *composition) discard(failed *planned) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plan == failed {
		c.plan = nil
	}
}

func openPipeline(ctx context.Context, planner *plan.Planner, c *crossplane.Composition, functions map[string]*unstructured.Unstructured) (*compose.Pipeline, error) {
	steps, err := compose.Steps(c, func(name string) (crossplane.Function, error) { return resolve(name, functions[name]), nil })
	if err != nil {
		return nil, err
	}
	choices, err := planner.Plan(ctx, steps)
	if err != nil {
		return nil, err
	}
	return compose.Open(ctx, c, choices)
}

// resolve leaves out the annotations that say how to run a function on a
// workstation. With no Function, the name is a function ID.
func resolve(name string, o *unstructured.Unstructured) crossplane.Function {
	fn := crossplane.Function{Metadata: crossplane.Metadata{Name: name}}
	if o != nil {
		fn.Spec.Package, _, _ = unstructured.NestedString(o.Object, "spec", "package")
		fn.Metadata.Annotations = o.GetAnnotations()
		maps.DeleteFunc(fn.Metadata.Annotations, func(key, _ string) bool {
			return strings.HasPrefix(key, "render.crossplane.io/") || key == crossplane.ExecAnnotation
		})
	}
	return fn
}
