package xr

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Ref is an entry of resourceRefs. Only fnpipe's have the resource's name in the pipeline.
type Ref struct {
	object.Identity
	ResourceName string
}

// Refs returns what an XR has recorded. A namespaced XR's are all in its own namespace.
func Refs(composite *structpb.Struct, definition *crossplane.Definition) (refs []Ref) {
	for _, item := range object.Items(composite, definition.Setting("resourceRefs")...) {
		id := object.Referent(item.GetStructValue())
		id.Namespace = cmp.Or(object.Identify(composite).Namespace, id.Namespace)
		refs = append(refs, Ref{id, object.Text(item.GetStructValue(), "resourceName")})
	}
	return refs
}

// WithRefs returns an XR that records the given resources, as Crossplane writes them.
func WithRefs(composite *structpb.Struct, definition *crossplane.Definition, composed []*structpb.Struct) *structpb.Struct {
	refs := make([]*structpb.Value, len(composed))
	for i, o := range composed {
		refs[i] = refTo(object.Identify(composite), object.Identify(o))
	}
	return object.Set(composite, object.List(refs...), definition.Setting("resourceRefs")...)
}

func refTo(composite, id object.Identity, more ...string) *structpb.Value {
	if composite.Namespace != "" {
		id.Namespace = ""
	}
	return structpb.NewStructValue(object.Strings(append(more, "apiVersion", id.APIVersion, "kind", id.Kind, "namespace", id.Namespace, "name", id.Name)...))
}

// record writes down all that may exist from now on, with the finalizer and the choice of Composition and revision.
func (p *pass) record(ctx context.Context, leftovers []*Resource) error {
	recorded := slices.DeleteFunc(slices.Concat(p.Desired, leftovers), func(r *Resource) bool { return r.Err != nil || r.Connection && !p.Connects })
	if !p.ByIdentity {
		key := func(r *Resource) string { return r.ID.APIVersion + r.ID.Kind + r.ID.Name + r.ID.Namespace }
		slices.SortFunc(recorded, func(a, b *Resource) int { return cmp.Compare(key(a), key(b)) })
	}
	refs := make([]*structpb.Value, len(recorded))
	for i, r := range recorded {
		if p.ByIdentity {
			refs[i] = refTo(p.id, r.ID, "resourceName", r.Name)
		} else {
			refs[i] = refTo(p.id, r.ID, "uid", object.UID(r.Desired))
		}
	}
	refsPath, choicePath := p.Definition.Setting("resourceRefs"), p.Definition.Setting("compositionRef", "name")
	revisionPath, revision := p.Definition.Setting("compositionRevisionRef", "name"), p.Composer.Revision().Name
	moved := revision != "" && object.Text(p.Composite, revisionPath...) != revision
	finalizers := object.Finalizers(p.Composite)
	if !slices.Contains(finalizers, p.Finalizer) {
		finalizers = append(finalizers, p.Finalizer)
	} else if !moved && object.Field(p.Composite, refsPath...) != nil && object.Text(p.Composite, choicePath...) == p.composition.Metadata.Name &&
		proto.Equal(object.List(refs...), object.List(object.Items(p.Composite, refsPath...)...)) {
		return nil
	}
	fields := object.SetText(object.WithFinalizers(nil, finalizers), p.composition.Metadata.Name, choicePath...)
	if moved {
		fields = object.SetText(fields, revision, revisionPath...)
	}
	return p.wrote(p.Cluster.Patch(ctx, p.Composite, object.Set(fields, object.List(refs...), refsPath...)))
}

// wrote takes the answer to a write of the XR.
func (p *pass) wrote(composite *structpb.Struct, err error) error {
	if err == nil {
		p.Composite = composite
	}
	return err
}
