package composite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

const (
	// parallelWrites is how many resources of one XR are applied at once.
	parallelWrites = 8
	// xrManager is the field manager of our writes to an XR.
	xrManager = "fnpipe.dev/composite"
)

// receipt records a write. What the API server stores is seldom what was sent, since
// it defaults, prunes and normalises, so only the pair shows that a write would change nothing.
type receipt struct {
	sent, stored watch.Digest
	version      string
}

// Apply sends only the objects that differ.
func (p *pass) Apply(ctx context.Context, objects []*structpb.Struct) []error {
	receipts, errs := make([]receipt, len(objects)), make([]error, len(objects))
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i, o := range objects {
		id, desired := object.Identify(o), &unstructured.Unstructured{Object: object.ToMap(o, object.Integers)}
		sent, last, live := watch.DigestOf(desired.Object), p.applied[id.Unversioned()], p.got[id].live
		if live != nil && last.sent == sent && (last.version == live.GetResourceVersion() || last.stored == watch.Fingerprint(desired, live)) {
			receipts[i] = receipt{sent: sent, stored: last.stored, version: live.GetResourceVersion()}
			continue
		}
		writes.Go(func() error {
			var stored *unstructured.Unstructured
			if stored, errs[i] = p.apply(ctx, id, desired); errs[i] == nil {
				receipts[i] = receipt{sent: sent, stored: watch.Fingerprint(desired, stored), version: stored.GetResourceVersion()}
			}
			return nil
		})
	}
	_ = writes.Wait()

	p.applied = make(map[object.Identity]receipt, len(objects))
	for i, o := range objects {
		if id := object.Identify(o); errs[i] == nil {
			p.applied[id.Unversioned()] = receipts[i]
			p.created = p.created || p.got[id].live == nil
		}
	}
	return errs
}

func (p *pass) apply(ctx context.Context, id object.Identity, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client, err := p.holding(id).Client()
	if err != nil {
		return nil, err
	}
	// This is Crossplane's name for the manager, so a field that it once applied can still be removed.
	manager := fmt.Sprintf("apiextensions.crossplane.io/composed/%x", sha256.Sum256([]byte(p.stored.GetName()+p.gvk.GroupKind().String())))
	defer p.queue.courtesy.write(ctx, p.stored.GetNamespace())()
	stored, err := client.Apply(ctx, id.Name, desired, metav1.ApplyOptions{FieldManager: manager, Force: true})
	return stored, explain(err)
}

// Delete names the version that was read, so the XR is sure to control the object still.
func (p *pass) Delete(ctx context.Context, live *structpb.Struct) error {
	id := object.Identify(live)
	client, err := p.holding(id).Client()
	if err != nil {
		return err
	}
	p.deleted = true
	defer p.queue.courtesy.write(ctx, p.stored.GetNamespace())()
	return staleOrExplained(client.Delete(ctx, id.Name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(object.UID(live))), ResourceVersion: new(object.Text(live, "metadata", "resourceVersion"))},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}))
}

// Patch is a merge patch of the version that the pass read.
func (p *pass) Patch(ctx context.Context, _, fields *structpb.Struct) (*structpb.Struct, error) {
	body, err := json.Marshal(object.ToMap(object.SetText(fields, p.stored.GetResourceVersion(), "metadata", "resourceVersion"), object.Integers))
	if err != nil {
		return nil, err
	}
	defer p.queue.courtesy.write(ctx, p.stored.GetNamespace())()
	return p.wrote(p.client.Namespace(p.stored.GetNamespace()).Patch(ctx, p.stored.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: xrManager}))
}

// SetStatus leaves out a write that would change nothing, or be out of date as it was made.
func (p *pass) SetStatus(ctx context.Context, composite, status *structpb.Struct) (*structpb.Struct, error) {
	conditions, _ := object.Conditions(object.With(nil, "status", structpb.NewStructValue(status)))
	synced := slices.ContainsFunc(conditions, func(c crossplane.Condition) bool { return c.Type == "Synced" && c.Status == "True" })
	old, fields := p.stored.Object["status"], object.ToMap(status, object.Integers)
	sent := watch.DigestOf(fields)
	switch {
	case synced && p.deleted && object.IsDeleting(composite):
		return nil, xr.ErrStale // Most resources go at once, and only those that linger are worth a status.
	case synced && p.created && !p.started && old == nil:
		p.unsent = object.Field(status, xr.RecordField)
		return composite, nil // The very first status is left to the next pass.
	case p.status.sent == sent && p.status.stored == watch.DigestOf(old):
		return composite, nil
	}
	next := &unstructured.Unstructured{Object: maps.Clone(p.stored.Object)}
	next.Object["status"] = fields
	defer p.queue.courtesy.write(ctx, p.stored.GetNamespace())()
	composite, err := p.wrote(p.client.Namespace(next.GetNamespace()).UpdateStatus(ctx, next, metav1.UpdateOptions{FieldManager: xrManager}))
	if err != nil {
		return nil, err
	} else if fields[xr.RecordField] != nil && object.Field(composite, "status", xr.RecordField) == nil {
		// Just after an upgrade, the API server may still prune by the old CRD.
		return nil, fmt.Errorf("its CRD does not have the field status.%s yet", xr.RecordField)
	}
	p.status, p.unsent = receipt{sent: sent, stored: watch.DigestOf(p.stored.Object["status"])}, nil
	return composite, nil
}

// wrote takes the answer to a write of the XR.
func (p *pass) wrote(composite *unstructured.Unstructured, err error) (*structpb.Struct, error) {
	if err != nil {
		return nil, staleOrExplained(err)
	}
	composite.SetManagedFields(nil)
	p.stored, p.version = composite, composite.GetResourceVersion()
	return toStruct(composite)
}

func staleOrExplained(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return xr.ErrStale
	}
	return explain(err)
}
