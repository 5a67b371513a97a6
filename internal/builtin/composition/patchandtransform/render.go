package patchandtransform

import (
	"context"
	"errors"
	"fmt"
	"maps"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// render is one run of a program.
type render struct {
	*program
	call    *xfn.Call
	objects [places]content
	desired map[string]*fnv1.Resource
	details map[string][]byte
	// heldBack is set once a resource is left out for want of a value.
	heldBack bool
}

func (p *program) run(ctx context.Context, call *xfn.Call) error {
	for _, warning := range p.warnings {
		call.Warnf("%s", warning)
	}
	if p.ttl != nil {
		call.SetTTL(*p.ttl)
	}
	r := p.start(call)
	for _, patch := range p.environment {
		err := r.apply(patch, "")
		if err != nil && (!patch.optional || !p.optionalEnvironmentPatches || !p.isMissing(err)) {
			return fmt.Errorf("%s: %w", patch, err)
		}
	}
	for _, t := range p.templates {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.compose(t); err != nil {
			return fmt.Errorf("resource %q: %w", t.name, err)
		}
	}
	if err := r.composeSecret(); err != nil {
		return err
	}
	r.respond()
	return nil
}

func (p *program) start(call *xfn.Call) *render {
	r := &render{program: p, call: call, desired: call.DesiredResources(), details: map[string][]byte{}}
	observed, desired := call.Composite(), call.Request.GetDesired().GetComposite()
	maps.Copy(r.details, desired.GetConnectionDetails())
	r.objects[observedComposite].fields = observed
	r.objects[desiredComposite].fields = object.Overlay(desired.GetResource(),
		stringFields("apiVersion", object.Text(observed, "apiVersion"), "kind", object.Text(observed, "kind")))
	env := object.OrEmpty(object.Field(call.Request.GetContext(), xfn.EnvironmentKey).GetStructValue())
	if p.typedEnvironment {
		env = xfn.TypedEnvironment(env)
	}
	r.objects[environment].fields = env
	return r
}

func (r *render) respond() {
	composite := &fnv1.Resource{Resource: r.objects[desiredComposite].fields, ConnectionDetails: r.details}
	if r.heldBack && r.skipMakesUnready {
		composite.Ready = fnv1.Ready_READY_FALSE
	}
	r.call.Response.Desired = &fnv1.State{Composite: composite, Resources: r.desired}
	if r.hasEnvironment {
		r.call.SetContext(xfn.EnvironmentKey, r.objects[environment].fields)
		return
	}
	if len(r.call.Request.GetContext().GetFields()) > 0 {
		r.call.Warnf("release %s does not pass the pipeline's context on", r.release)
	}
	r.call.Response.Context = nil
}

func (t *traits) isMissing(err error) bool {
	return errors.Is(err, fieldpath.ErrNotFound) && (t.nullIsMissing || !errors.Is(err, fieldpath.ErrNull))
}

// apply runs a patch of the named resource, or of none.
func (r *render) apply(p *patch, resource string) error {
	return p.apply(r.objects[p.source], &r.objects[p.target], func(message string) {
		if resource == "" {
			r.call.Warnf("%s: %s", p, message)
		} else {
			r.call.Warnf("resource %q: %s: %s", resource, p, message)
		}
	})
}

func (r *render) compose(t *template) error {
	target := &r.objects[desiredResource]
	if *target = (content{t.base, object.Integers}); t.base == nil {
		earlier, ok := r.desired[t.name]
		if !ok {
			return errors.New("it has no base, and no earlier step composed it")
		}
		*target = content{earlier.GetResource(), object.Floats}
	}
	out := &fnv1.Resource{}
	observed, exists := r.call.Request.GetObserved().GetResources()[t.name]
	if exists {
		var err error
		if out.Ready, err = r.observe(t, observed); err != nil {
			return err
		}
	}
	applyPatches := r.applyByPhase
	if r.inOrder {
		applyPatches = r.applyInOrder
	}
	keep, err := applyPatches(t, exists)
	if keep {
		out.Resource, r.desired[t.name] = target.fields, out
	}
	r.heldBack = r.heldBack || !keep
	return err
}

// observe takes an existing resource's identity, connection details and readiness.
func (r *render) observe(t *template, observed *fnv1.Resource) (fnv1.Ready, error) {
	resource, target := observed.GetResource(), &r.objects[desiredResource]
	r.objects[observedResource].fields = resource
	target.fields = withIdentity(target.fields, object.Text(resource, "metadata", "name"), object.Text(resource, "metadata", "namespace"))
	for _, d := range t.details {
		if value, ok := d.read(observed); ok {
			r.details[d.name] = value
		}
	}
	ready, err := r.isReady(t, resource)
	if ready {
		return fnv1.Ready_READY_TRUE, nil
	}
	return fnv1.Ready_READY_UNSPECIFIED, err
}

// applyInOrder reports whether the resource belongs in the desired state. A
// required source holds back only a resource that is yet to be created.
func (r *render) applyInOrder(t *template, exists bool) (keep bool, err error) {
	for _, p := range t.patches {
		if p.source == observedResource && !exists {
			continue
		}
		switch err := r.apply(p, t.name); {
		case err == nil:
		case !r.isMissing(err):
			return false, fmt.Errorf("%s: %w", p, err)
		case !p.required:
		case exists:
			r.call.Warnf("resource %q: %s is required, but is skipped because the resource already exists: %v", t.name, p, err)
		default:
			r.call.Warnf("resource %q is not composed yet, because %s is required: %v", t.name, p, err)
			return false, nil
		}
	}
	return true, nil
}

// applyByPhase is applyInOrder for the first releases. A failure ends its phase,
// and drops the resource, existing or not, if that was the patch's target.
func (r *render) applyByPhase(t *template, exists bool) (keep bool, _ error) {
	var failed route
	for _, p := range t.patches {
		if p.route == failed || (p.source == observedResource && !exists) {
			continue
		}
		switch err := r.apply(p, t.name); {
		case err == nil || (p.optional && r.isMissing(err)):
		case p.target == desiredResource:
			r.call.Warnf("resource %q is not composed, because %s failed: %v", t.name, p, err)
			return false, nil
		default:
			r.call.Warnf("resource %q: %s: %v", t.name, p, err)
			failed = p.route
		}
	}
	return true, nil
}

// withIdentity sets a resource's name and namespace, removing those that are empty.
func withIdentity(resource *structpb.Struct, name, namespace string) *structpb.Struct {
	old := object.Field(resource, "metadata")
	if old.GetStructValue() == nil && (old != nil || name+namespace == "") {
		return resource
	}
	metadata := object.Overlay(old.GetStructValue(), stringFields("name", name, "namespace", namespace))
	for _, key := range []string{"name", "namespace"} {
		if object.Text(metadata, key) == "" {
			delete(metadata.Fields, key)
		}
	}
	return object.With(resource, "metadata", structpb.NewStructValue(metadata))
}
