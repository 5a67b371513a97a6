package xr

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Replaced returns the record of an XR that has lost what the controller keeps in its spec, as to "kubectl replace", or nil.
func Replaced(composite *structpb.Struct, definition *crossplane.Definition) *Record {
	if object.Field(composite, definition.Setting("resourceRefs")...) != nil {
		return nil
	}
	return RecordOf(composite)
}

// recover adds to what exists the resources of some kinds that the XR controls and has no reference to.
func (p *pass) recover(ctx context.Context, kinds []kind) error {
	known := p.existingIDs()
	var found []*Resource
	for _, k := range kinds {
		query := Query{Identity: object.Identity{APIVersion: k.APIVersion, Kind: k.Kind, Namespace: k.Namespace}, Controller: object.UID(p.Composite)}
		listed, err := p.Cluster.List(ctx, query)
		if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot look for its resources of kind %s, whose references are lost: %w", k.Kind, err)
		}
		for _, live := range listed {
			r := existing(live)
			// Others may make the XR the controller of what it never composed.
			if r.Controlled = p.controls(live); r.Controlled && !known[r.ID.Unversioned()] && (r.Name != "" || r.Connection) {
				found, known[r.ID.Unversioned()] = append(found, r), true
			}
		}
	}
	// Of two with one name in the pipeline, the functions are to see the one that is not on its way out.
	leaving := map[string]int{}
	for _, u := range cmp.Or(p.last, &Record{}).Undesired {
		leaving[u.Resource] = 1
	}
	slices.SortFunc(found, func(a, b *Resource) int {
		return cmp.Or(leaving[a.ID.String()]-leaving[b.ID.String()], cmp.Compare(a.ID.String(), b.ID.String()))
	})
	p.existing, p.Recovered = append(p.existing, found...), append(p.Recovered, found...)
	return nil
}

func (p *pass) existingIDs() map[object.Identity]bool {
	ids := make(map[object.Identity]bool, len(p.existing))
	for _, r := range p.existing {
		ids[r.ID.Unversioned()] = true
	}
	return ids
}

// recoverDesired serves where no record tells that references are lost: a desired resource is the
// XR's, and yet the functions did not see it. It reports whether they must run again.
func (p *pass) recoverDesired(ctx context.Context) (bool, error) {
	known, before := p.existingIDs(), len(p.existing)
	if !slices.ContainsFunc(p.Desired, func(r *Resource) bool { return r.Controlled && !known[r.ID.Unversioned()] }) {
		return false, nil
	}
	var refs []Ref
	for _, r := range p.Desired {
		if r.Err == nil {
			refs = append(refs, Ref{Identity: r.ID})
		}
	}
	err := p.recover(ctx, kindsOf(refs))
	return len(p.existing) > before, err
}
