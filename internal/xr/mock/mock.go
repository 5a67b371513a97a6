// Package mock stands in for the controllers of composed resources, in a cluster in
// memory. Each resource becomes ready in its kind's own way, unless a [Mock] says
// otherwise, and the fields that a pipeline [Reads] get fake values.
package mock

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

const externalNameAnnotation = "crossplane.io/external-name"

// Controllers act on the resources of one cluster.
type Controllers struct {
	Cluster *memory.Cluster
	Mocks   *Set
}

// Subject is a composed resource.
type Subject struct {
	ID object.Identity
	// Name is its name in the pipeline, and Reads what that pipeline reads.
	Name  string
	Reads *Reads
	// Composite is the XR that composes it, whose schema gives a type to fields that have none.
	Composite object.Identity
	// Age is how often it has been advanced.
	Age int
}

// Progress is what came of advancing a resource.
type Progress struct {
	Changed bool
	// Delayed says that it will change again.
	Delayed bool
	// Held, unless it is empty, says why it will never be ready.
	Held string
}

// Advance does what a resource's controller would between two passes.
func (c Controllers) Advance(ctx context.Context, s Subject) (p Progress) {
	live, _ := c.Cluster.Get(ctx, s.ID) // Memory does not fail.
	if live == nil {
		return p
	}
	b := c.Mocks.of(s.Name, s.ID)
	next, status := c.withDefaults(ctx, live), object.Child(live, "status")
	switch {
	case s.Age < b.delay:
		p.Delayed, status = true, mergeStatus(status, statusOf(live, false, ""))
	case b.heldBy != "":
		p.Held = fmt.Sprintf("the mock at %s keeps it from being ready", b.heldBy)
		if b.failure != "" {
			p.Held = fmt.Sprintf("the mock at %s fails it: %s", b.heldBy, b.failure)
		}
		status = mergeStatus(status, statusOf(live, false, b.failure), b.status)
	default:
		status = mergeStatus(c.readyStatus(ctx, s, next), b.status)
		if isManaged(live) && object.Annotation(live, externalNameAnnotation) == "" {
			next = object.SetText(next, cmp.Or(object.Text(status, "atProvider", "id"), s.ID.Name), "metadata", "annotations", externalNameAnnotation)
		}
		p.Changed = c.Connect(ctx, s, live)
	}
	if len(status.GetFields()) > 0 {
		next = object.With(next, "status", structpb.NewStructValue(status))
	}
	p.Changed = c.put(ctx, next) || p.Changed
	return p
}

// Falter makes a resource stop being ready. It returns false for a kind that cannot.
func (c Controllers) Falter(ctx context.Context, id object.Identity) bool {
	live, _ := c.Cluster.Get(ctx, id)
	if live == nil {
		return false
	}
	status := mergeStatus(object.Child(live, "status"), statusOf(live, false, ""))
	if inner := object.Child(status, "atProvider", "manifest"); isObject(id) && inner != nil {
		status = object.Set(status, structpb.NewStructValue(withStatus(inner, false)), "atProvider", "manifest")
	}
	return len(status.GetFields()) > 0 && c.put(ctx, object.With(live, "status", structpb.NewStructValue(status)))
}

// put stores an object, and reports whether that changed anything.
func (c Controllers) put(ctx context.Context, o *structpb.Struct) bool {
	old, _ := c.Cluster.Get(ctx, object.Identify(o))
	if object.Equal(old, o) {
		return false
	}
	c.Cluster.Put(o)
	return true
}

func (c Controllers) withDefaults(ctx context.Context, live *structpb.Struct) *structpb.Struct {
	// What is invalid has been reported, and is still defaulted.
	admitted, _, _ := c.Cluster.Schemas.Admit(ctx, object.With(live, "status", nil))
	return object.Merge(object.With(admitted, "status", nil), live)
}

// readyStatus keeps what a resource has, as when it was observed, over what is made up.
func (c Controllers) readyStatus(ctx context.Context, s Subject, o *structpb.Struct) *structpb.Struct {
	status, ready := object.Child(o, "status"), statusOf(o, true, "")
	if isNative(s.ID) {
		// An address that was observed stays.
		if len(object.Items(status, "loadBalancer", "ingress")) > 0 {
			ready = object.With(ready, "loadBalancer", nil)
		}
		return mergeStatus(status, ready)
	}
	f := faker{of: o, reads: s.Reads, hints: property(c.Cluster.Schemas.Structure(s.Composite), "status")}
	wanted := s.Reads.statusOf(s.Name)
	switch {
	case isObject(s.ID):
		return mergeStatus(f.manifest(wanted), status, ready, c.observation(ctx, o), s.Reads.conditionsOf(s.Name))
	case isCollection(s.ID):
		return mergeStatus(status, ready, c.collect(ctx, o))
	}
	return mergeStatus(f.status(c.Cluster.Schemas.Structure(s.ID), wanted), status, ready, s.Reads.conditionsOf(s.Name))
}

// Connect writes a resource's connection Secret, if it asks for one.
func (c Controllers) Connect(ctx context.Context, s Subject, o *structpb.Struct) (changed bool) {
	ref := object.Child(o, "spec", "writeConnectionSecretToRef")
	id := object.Identity{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(s.ID.Namespace, object.Text(ref, "namespace")), Name: object.Text(ref, "name")}
	if id.Name == "" {
		return false
	}
	secret, _ := c.Cluster.Get(ctx, id)
	if secret == nil {
		secret = object.Strings("apiVersion", id.APIVersion, "kind", id.Kind, "type", crossplane.ConnectionSecretType)
		secret.Fields["metadata"] = structpb.NewStructValue(object.Strings("namespace", id.Namespace, "name", id.Name))
	}
	keys := s.Reads.detailsOf(s.Name)
	for _, detail := range object.Items(o, "spec", "connectionDetails") {
		keys = append(keys, object.Text(detail.GetStructValue(), "toConnectionSecretKey"))
	}
	data := object.Overlay(object.Child(secret, "data"), nil)
	for _, key := range keys {
		if key != "" && data.Fields[key] == nil {
			data.Fields[key] = encoded(faker{of: o}.text([]string{"connection", key}))
		}
	}
	for key, value := range c.Mocks.of(s.Name, s.ID).details {
		data.Fields[key] = encoded(value)
	}
	return c.put(ctx, object.With(secret, "data", structpb.NewStructValue(data)))
}

func encoded(text string) *structpb.Value {
	return structpb.NewStringValue(base64.StdEncoding.EncodeToString([]byte(text)))
}

// mergeStatus lays each status over the one before. A condition replaces the one of its type.
func mergeStatus(layers ...*structpb.Struct) (merged *structpb.Struct) {
	for _, layer := range layers {
		conditions := slices.Clone(object.Items(merged, "conditions"))
		for _, condition := range object.Items(layer, "conditions") {
			i := slices.IndexFunc(conditions, func(old *structpb.Value) bool {
				return object.Text(old.GetStructValue(), "type") == object.Text(condition.GetStructValue(), "type")
			})
			if i < 0 {
				conditions = append(conditions, condition)
			} else {
				conditions[i] = condition
			}
		}
		if merged = object.Merge(merged, layer); len(conditions) > 0 {
			merged.Fields["conditions"] = object.List(conditions...)
		}
	}
	return merged
}

func property(s *structural.Structural, name string) *structural.Structural {
	if s == nil {
		return nil
	}
	if found, ok := s.Properties[name]; ok {
		return &found
	}
	return nil
}
