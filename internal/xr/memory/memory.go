// Package memory is a cluster in memory. It is an API server alone: nothing in
// it becomes ready, and no garbage is collected.
package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Epoch is the time of all that happens in memory, so that output is stable.
var Epoch = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// Cluster is an [xr.Cluster]. Its zero value is empty. It is not safe for concurrent use, but its forks are independent.
type Cluster struct {
	Schemas schema.Store
	// Validates makes Apply and SetStatus prune, default and validate by the schemas.
	Validates bool
	// Overlooks makes them store what is invalid, for a caller that reports it.
	Overlooks bool
	// Pruned collects the paths that SetStatus pruned.
	Pruned []string

	base *Cluster
	// kinds has each object in every version that was put, since nothing converts them.
	// An entry with no version hides one of the base.
	kinds map[groupKind]map[name][]*structpb.Struct
	// labelled indexes those, unless this is a fork.
	labelled labelIndex
	// applied has what was last applied, by unversioned identity.
	applied map[object.Identity]*structpb.Struct
}

type (
	groupKind struct{ group, kind string }
	name      struct{ namespace, name string }
)

func keys(id object.Identity) (groupKind, name) {
	return groupKind{id.Group(), id.Kind}, name{id.Namespace, id.Name}
}

// Fork returns a cluster that starts as c and keeps its writes to itself. c must not change from then on.
func (c *Cluster) Fork() *Cluster {
	return &Cluster{Schemas: c.Schemas, Validates: c.Validates, Overlooks: c.Overlooks, base: c, applied: maps.Clone(c.applied)}
}

// holder returns the nearest of c and its bases that has an entry, or else the last.
func (c *Cluster) holder(kind groupKind, key name) *Cluster {
	if _, ok := c.kinds[kind][key]; ok || c.base == nil {
		return c
	}
	return c.base.holder(kind, key)
}

func (c *Cluster) versions(id object.Identity) []*structpb.Struct {
	kind, key := keys(id)
	return c.holder(kind, key).kinds[kind][key]
}

func (c *Cluster) set(id object.Identity, versions ...*structpb.Struct) {
	kind, key := keys(id)
	if c.kinds == nil {
		c.kinds, c.labelled = map[groupKind]map[name][]*structpb.Struct{}, labelIndex{}
	}
	if c.kinds[kind] == nil {
		c.kinds[kind] = map[name][]*structpb.Struct{}
	}
	c.kinds[kind][key] = versions
	for _, o := range versions {
		if c.base == nil {
			c.labelled.add(kind, key, o)
		}
	}
}

func inVersion(apiVersion string) func(*structpb.Struct) bool {
	return func(o *structpb.Struct) bool { return object.Text(o, "apiVersion") == apiVersion }
}

// Put stores an object unchecked, as one that already exists.
func (c *Cluster) Put(o *structpb.Struct) {
	id := object.Identify(o)
	others := slices.DeleteFunc(slices.Clone(c.versions(id)), inVersion(id.APIVersion))
	c.set(id, append(others, object.WithStringData(o))...)
}

// Scope implements [xr.Cluster].
func (c *Cluster) Scope(kind object.Identity) (scope.Scope, error) { return c.Schemas.Scope(kind), nil }

// Get implements [xr.Cluster].
func (c *Cluster) Get(_ context.Context, id object.Identity) (*structpb.Struct, error) {
	return c.find(id), nil
}

func (c *Cluster) find(id object.Identity) *structpb.Struct {
	versions := c.versions(id)
	if len(versions) == 0 {
		return nil
	}
	return versions[max(0, slices.IndexFunc(versions, inVersion(id.APIVersion)))]
}

// List implements [xr.Cluster].
func (c *Cluster) List(_ context.Context, query xr.Query) (found []*structpb.Struct, _ error) {
	if query.Name != "" {
		return slices.DeleteFunc(slices.Clone(c.versions(query.Identity)), func(o *structpb.Struct) bool { return !selects(query, o) }), nil
	}
	kind, _ := keys(query.Identity)
	for layer := c; layer != nil; layer = layer.base {
		for key := range layer.candidates(kind, query) {
			for _, o := range layer.kinds[kind][key] {
				// A fork may have changed or deleted what matches in its base.
				if cmp.Or(query.Namespace, key.namespace) == key.namespace && selects(query, o) && c.holder(kind, key) == layer {
					found = append(found, o)
				}
			}
		}
	}
	return found, nil
}

func selects(query xr.Query, o *structpb.Struct) bool {
	for key, want := range query.Labels {
		if got, ok := object.AsString(object.Field(o, "metadata", "labels", key)); !ok || got != want {
			return false
		}
	}
	return object.Text(o, "apiVersion") == query.APIVersion
}

// UID returns the UID that an object gets, which is the one that "crossplane render" gives an XR.
func UID(id object.Identity) string {
	version := id.APIVersion
	if id.Group() == "" {
		version = "/" + version
	}
	return uuid.NewSHA1(uuid.Nil, []byte(version+", Kind="+id.Kind+"\x00"+id.Namespace+"\x00"+id.Name)).String()
}
