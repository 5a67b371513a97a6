package composite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fnpipe/fnpipe/internal/object"
)

// parallelWrites is how many resources of one XR are applied at once.
const parallelWrites = 8

// receipt records a write. What the API server stores is seldom what was sent, since
// it defaults, prunes and normalises, so only the pair shows that a write would change nothing.
type receipt struct {
	sent, stored digest
	version      string
}

// applyAll applies each target that differs, and returns an error that names all that failed.
func (p *pass) applyAll(ctx context.Context, targets []*target) error {
	receipts := make([]receipt, len(targets))
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i, t := range targets {
		if t.err != nil {
			continue
		}
		sent, last := digestOf(t.desired.Object), p.applied[t.id.Unversioned()]
		if t.live != nil && last.sent == sent && (last.version == t.live.GetResourceVersion() || last.stored == t.digestOf(t.live)) {
			receipts[i] = receipt{sent: sent, stored: last.stored, version: t.live.GetResourceVersion()}
			continue
		}
		writes.Go(func() error {
			var stored *unstructured.Unstructured
			if stored, t.err = p.apply(ctx, t); t.err == nil {
				receipts[i] = receipt{sent: sent, stored: t.digestOf(stored), version: stored.GetResourceVersion()}
			}
			return nil
		})
	}
	_ = writes.Wait()

	p.applied = make(map[object.Identity]receipt, len(targets))
	var failures []string
	for i, t := range targets {
		if t.err != nil {
			failures = append(failures, fmt.Sprintf("cannot apply %s: %v", t, t.err))
			continue
		}
		p.applied[t.id.Unversioned()] = receipts[i]
		if t.live != nil && metav1.GetControllerOfNoCopy(t.live) == nil {
			p.notef("AdoptResource", "Took control of %s, which had no controller", t)
		}
	}
	if len(failures) > 0 {
		return errors.New(strings.Join(bounded(failures), "; "))
	}
	return nil
}

func (p *pass) apply(ctx context.Context, t *target) (*unstructured.Unstructured, error) {
	client, err := p.clientFor(t.id)
	if err != nil {
		return nil, err
	}
	// This is Crossplane's name for the manager, so a field that it once applied can still be removed.
	manager := fmt.Sprintf("apiextensions.crossplane.io/composed/%x", sha256.Sum256([]byte(p.xr.GetName()+p.gvk.GroupKind().String())))
	stored, err := client.Apply(ctx, t.id.Name, t.desired, metav1.ApplyOptions{FieldManager: manager, Force: true})
	return stored, explain(err)
}

// digestOf covers the parts of a stored object that applying the target could change.
func (t *target) digestOf(stored *unstructured.Unstructured) digest {
	fields := maps.Clone(stored.Object)
	if t.desired.Object["status"] == nil {
		delete(fields, "status")
	}
	metadata, _ := fields["metadata"].(map[string]any)
	fields["metadata"] = []any{metadata["uid"], metadata["labels"], metadata["annotations"], metadata["ownerReferences"], metadata["finalizers"]}
	return digestOf(fields)
}
