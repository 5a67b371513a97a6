package compose

import (
	"cmp"
	"context"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// observe builds the observed state, in which a resource that something else
// controls does not exist.
func (r *run) observe(ctx context.Context) (state *fnv1.State, err error) {
	state = &fnv1.State{Composite: &fnv1.Resource{Resource: r.Composite}, Resources: map[string]*fnv1.Resource{}}
	if r.Legacy {
		if state.Composite.ConnectionDetails, err = r.connectionDetails(ctx, r.Composite); err != nil {
			return nil, err
		}
	}
	if r.Observer == nil {
		return state, nil
	}
	existing, err := r.Observer.Observe(ctx, r.Composite)
	if err != nil {
		return nil, err
	}
	for _, o := range existing {
		if owner := object.Controller(o); owner != nil && object.Text(owner, "uid") != object.UID(r.Composite) {
			continue
		}
		name := object.Annotation(o, crossplane.ResourceNameAnnotation)
		if name == "" {
			return nil, fmt.Errorf("the observed %s needs the annotation %s, with its name in the pipeline", object.Identify(o), crossplane.ResourceNameAnnotation)
		}
		if other, taken := state.Resources[name]; taken {
			r.warnf(ReasonCompose, "the observed %s hides %s: both are named %q in the pipeline", object.Identify(o), object.Identify(other.GetResource()), name)
		}
		details, err := r.connectionDetails(ctx, o)
		if err != nil {
			return nil, err
		}
		state.Resources[name] = &fnv1.Resource{Resource: o, ConnectionDetails: details}
	}
	return state, nil
}

// connectionDetails reads the Secret that an object writes, which may not exist yet.
func (r *run) connectionDetails(ctx context.Context, o *structpb.Struct) (map[string][]byte, error) {
	ref := secretRef(o)
	if ref == nil || r.Secrets == nil {
		return nil, nil
	}
	id := object.Identify(o)
	data, _, err := r.Secrets.ReadSecret(ctx, cmp.Or(id.Namespace, object.Text(ref, "namespace")), object.Text(ref, "name"))
	if err != nil {
		return nil, fmt.Errorf("cannot read the connection details of %s: %w", id, err)
	}
	return data, nil
}

func (r *run) warnf(reason, format string, args ...any) {
	message := r.secrets.Text(fmt.Sprintf(format, args...))
	r.outcome.Events = append(r.outcome.Events, Event{Warning: true, Reason: reason, Message: message})
}
