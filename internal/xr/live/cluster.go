package live

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

// Source is the part of an [xr.Cluster] that reads. Its objects have their managedFields.
type Source interface {
	Scope(kind object.Identity) (scope.Scope, error)
	Get(ctx context.Context, id object.Identity) (*structpb.Struct, error)
	List(ctx context.Context, query xr.Query) ([]*structpb.Struct, error)
}

// Cluster is an [xr.Cluster] that reads from a source, and keeps its writes to itself.
type Cluster struct {
	// Memory has each object that has been read, as the writes have left it.
	Memory *memory.Cluster
	// Manager is the field manager of the next applies.
	Manager string
	// Writes has one entry for each object that was applied or deleted, in order.
	Writes []*Write
	// Moved collects the objects that a write has changed.
	Moved []object.Identity

	source Source
	// read has what the source said of each object, which may be nil.
	read map[object.Identity]*structpb.Struct
	// These two are by unversioned identity.
	writes  map[object.Identity]*Write
	applied map[object.Identity]*structpb.Struct
}

// Write is the sum of all that was done to one object.
type Write struct {
	ID object.Identity
	// Before is the source's object, or nil.
	Before *structpb.Struct
	// Desired is the last that Manager applied, or nil if it has been deleted since.
	Desired *structpb.Struct
	Manager string
	// Deleted is set if it was deleted at any time, and Changed if an apply changed it.
	Deleted, Changed bool
}

// NewCluster returns one that starts as the source is.
func NewCluster(source Source, schemas schema.Store) *Cluster {
	return &Cluster{
		Memory: &memory.Cluster{Schemas: schemas, Validates: true, Overlooks: true}, source: source,
		read: map[object.Identity]*structpb.Struct{}, writes: map[object.Identity]*Write{}, applied: map[object.Identity]*structpb.Struct{},
	}
}

// Scope also knows a kind that only a given XRD defines.
func (c *Cluster) Scope(id object.Identity) (scope.Scope, error) {
	within, err := c.source.Scope(id)
	if err != nil && c.Memory.Schemas.Structure(id) != nil {
		return c.Memory.Scope(id)
	}
	return within, err
}

// Place drops the namespace of a cluster-scoped object, as an API server does.
func (c *Cluster) Place(id object.Identity) object.Identity {
	if within, _ := c.Scope(id); within == scope.Cluster {
		id.Namespace = ""
	}
	return id
}

func (c *Cluster) knows(id object.Identity) bool {
	_, read := c.read[id]
	return read || c.applied[id.Unversioned()] != nil || c.writes[id.Unversioned()] != nil
}

func (c *Cluster) take(id object.Identity, o *structpb.Struct) {
	if c.read[id] = o; o != nil {
		c.Memory.Put(withoutManagers(o))
	}
}

func withoutManagers(o *structpb.Struct) *structpb.Struct {
	return object.Set(o, nil, "metadata", "managedFields")
}

// Get implements [xr.Cluster].
func (c *Cluster) Get(ctx context.Context, id object.Identity) (*structpb.Struct, error) {
	if id = c.Place(id); !c.knows(id) {
		o, err := c.source.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		c.take(id, o)
	}
	return c.Memory.Get(ctx, id)
}

// List implements [xr.Cluster].
func (c *Cluster) List(ctx context.Context, query xr.Query) ([]*structpb.Struct, error) {
	query.Identity = c.Place(query.Identity)
	found, err := c.source.List(ctx, query)
	if err != nil {
		return nil, err
	}
	for _, o := range found {
		if id := object.Identify(o); !c.knows(id) {
			c.take(id, o)
		}
	}
	return c.Memory.List(ctx, query)
}

// Written returns what has been done to an object, or nil.
func (c *Cluster) Written(id object.Identity) *Write { return c.writes[c.Place(id).Unversioned()] }

func (c *Cluster) write(ctx context.Context, id object.Identity) (w *Write, err error) {
	if w = c.writes[id.Unversioned()]; w != nil {
		return w, nil
	}
	w = &Write{ID: id}
	if w.Before, err = c.source.Get(ctx, id); err == nil {
		c.writes[id.Unversioned()], c.Writes = w, append(c.Writes, w)
	}
	return w, err
}

// Apply implements [xr.Cluster], by [Predict].
func (c *Cluster) Apply(ctx context.Context, desired []*structpb.Struct) []error {
	errs := make([]error, len(desired))
	for i, o := range desired {
		errs[i] = c.apply(ctx, o)
	}
	return errs
}

func (c *Cluster) apply(ctx context.Context, desired *structpb.Struct) error {
	id := c.Place(object.Identify(desired))
	if id.Namespace == "" {
		desired = object.Set(desired, nil, "metadata", "namespace")
	}
	current, err := c.Get(ctx, id)
	if err != nil {
		return err
	}
	w, err := c.write(ctx, id)
	if err != nil || proto.Equal(w.Desired, desired) {
		return err
	}
	sets := ByManager(w.Before, c.Manager)
	if w.Desired != nil {
		sets.Own = FieldsOf(w.Desired)
	} else if w.Deleted {
		sets = Ownership{}
	}
	next, _ := Predict(ctx, &c.Memory.Schemas, current, desired, sets)
	if !proto.Equal(next, current) {
		w.Changed, c.Moved = true, append(c.Moved, id)
	}
	w.ID, w.Desired, w.Manager = id, desired, c.Manager
	c.Keep(next, desired, c.Manager)
	return nil
}

// Keep stores what came of a manager's apply.
func (c *Cluster) Keep(result, desired *structpb.Struct, manager string) {
	id := object.Identify(result)
	if object.UID(result) == "" {
		result = object.SetText(result, memory.UID(id), "metadata", "uid")
	}
	entry := object.With(object.Strings("manager", manager, "operation", "Apply"), "fieldsV1", structpb.NewStructValue(FieldsOf(object.WithStringData(desired))))
	if _, read := c.read[id]; !read {
		c.read[id] = nil
	}
	c.applied[id.Unversioned()] = entry
	c.Memory.Remove(id)
	c.Memory.Put(withoutManagers(result))
}

// Delete implements [xr.Cluster]. The object goes at once, whatever finalizers it has.
func (c *Cluster) Delete(ctx context.Context, o *structpb.Struct) error {
	id := object.Identify(o)
	w, err := c.write(ctx, id)
	if err == nil {
		w.Desired, w.Deleted, c.Moved = nil, true, append(c.Moved, id)
		c.Memory.Remove(id)
	}
	return err
}

// Patch implements [xr.Cluster].
func (c *Cluster) Patch(ctx context.Context, composite, fields *structpb.Struct) (*structpb.Struct, error) {
	return c.Memory.Patch(ctx, composite, fields)
}

// SetStatus implements [xr.Cluster].
func (c *Cluster) SetStatus(ctx context.Context, composite, status *structpb.Struct) (*structpb.Struct, error) {
	next, err := c.Memory.SetStatus(ctx, composite, status)
	if err == nil && !proto.Equal(object.Child(next, "status"), object.Child(composite, "status")) {
		c.Moved = append(c.Moved, object.Identify(composite))
	}
	return next, err
}

// Objects returns each object that was met, as it was and as it is. Some are nil.
func (c *Cluster) Objects(ctx context.Context) (all []*structpb.Struct) {
	for id, before := range c.read {
		now, _ := c.Memory.Get(ctx, id) // Memory does not fail.
		all = append(all, before, now)
	}
	return all
}

// Commit makes the writes in a cluster in memory, with the managedFields that a server would add.
func (c *Cluster) Commit(ctx context.Context, into *memory.Cluster) {
	for id, before := range c.read {
		now, _ := c.Memory.Get(ctx, id)
		if now == nil && before != nil {
			into.Remove(id)
		}
		if now == nil || proto.Equal(now, withoutManagers(before)) {
			continue
		}
		managers := object.Field(before, "metadata", "managedFields")
		if entry := c.applied[id.Unversioned()]; entry != nil {
			managers = object.List(structpb.NewStructValue(entry))
		}
		into.Remove(id)
		into.Put(object.Set(now, managers, "metadata", "managedFields"))
	}
}
