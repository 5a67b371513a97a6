package memory

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Apply implements [xr.Cluster]. It removes the fields that it applied before and that
// are now left out, and keeps those of others. A list is replaced whole.
func (c *Cluster) Apply(ctx context.Context, desired []*structpb.Struct) []error {
	if c.applied == nil {
		c.applied = make(map[object.Identity]*structpb.Struct, len(desired))
	}
	errs := make([]error, len(desired))
	for i, o := range desired {
		id := object.Identify(o)
		o = object.With(object.WithStringData(o), "status", nil)
		// It is checked alone, since nothing says who owns the fields of an object that was put.
		if c.Validates {
			if o, _, errs[i] = c.admit(ctx, o); errs[i] != nil {
				continue
			}
		}
		stored := o
		if live := c.find(id); live != nil {
			stored = object.Merge(without(live, c.applied[id.Unversioned()]), o)
		}
		if object.UID(stored) == "" {
			stored = object.SetText(stored, UID(id), "metadata", "uid")
		}
		c.applied[id.Unversioned()] = o
		c.set(id, stored)
	}
	return errs
}

func (c *Cluster) admit(ctx context.Context, o *structpb.Struct) (*structpb.Struct, []string, error) {
	admitted, pruned, err := c.Schemas.Admit(ctx, o)
	if c.Overlooks && apierrors.IsInvalid(err) {
		return cmp.Or(admitted, o), pruned, nil
	}
	return admitted, pruned, err
}

// without removes the fields that applied has.
func without(live, applied *structpb.Struct) *structpb.Struct {
	rest := object.Overlay(live, nil)
	for key, value := range applied.GetFields() {
		if others := without(object.Child(live, key), value.GetStructValue()); value.GetStructValue() != nil && len(others.Fields) > 0 {
			rest.Fields[key] = structpb.NewStructValue(others)
		} else {
			delete(rest.Fields, key)
		}
	}
	return rest
}

// Delete implements [xr.Cluster]. An object stays for as long as it has finalizers.
func (c *Cluster) Delete(ctx context.Context, live *structpb.Struct) error {
	_, err := c.Patch(ctx, live, object.SetText(nil, Epoch.Format(time.RFC3339), "metadata", "deletionTimestamp"))
	return err
}

// Remove takes an object away at once, as when its finalizers have done their work.
func (c *Cluster) Remove(id object.Identity) {
	delete(c.applied, id.Unversioned())
	c.set(id)
}

// Patch implements [xr.Cluster], for an object of any kind.
func (c *Cluster) Patch(_ context.Context, o, fields *structpb.Struct) (*structpb.Struct, error) {
	id := object.Identify(o)
	if c.find(id) == nil {
		return nil, xr.ErrStale
	}
	if o = object.Merge(o, fields); object.IsDeleting(o) && len(object.Finalizers(o)) == 0 {
		c.Remove(id)
	} else {
		c.set(id, o)
	}
	return o, nil
}

// SetStatus implements [xr.Cluster], for an object of any kind.
func (c *Cluster) SetStatus(ctx context.Context, o, status *structpb.Struct) (*structpb.Struct, error) {
	o = object.With(o, "status", structpb.NewStructValue(status))
	if c.Validates {
		admitted, pruned, err := c.admit(ctx, o)
		if err != nil {
			return nil, err
		}
		o, c.Pruned = admitted, append(c.Pruned, pruned...)
	}
	return c.Patch(ctx, o, nil)
}
