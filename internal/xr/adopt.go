package xr

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// mayAdopt refuses an existing resource with no controller, unless it was this XR's in an earlier life or invites it.
func (p *pass) mayAdopt(r *Resource) error {
	marked := p.labelled(r.Live) && object.Annotation(r.Live, crossplane.ResourceNameAnnotation) == r.Name
	// A connection Secret may be from before they were labelled. One that has just these details loses nothing.
	data := object.Child(r.Live, "data")
	same := r.Connection && len(data.GetFields()) > 0 && proto.Equal(data, object.Child(r.Desired, "data"))
	if marked || same || p.invited(r.Live) || p.TrustRefs && p.mocks[r.ID.Unversioned()] {
		return nil
	}
	return fmt.Errorf("it already exists, and is not this resource's; to have it taken over, and in the end deleted, annotate it with %s=%s/%s",
		cluster.AdoptAnnotation, p.id.Kind, p.id.Name)
}

// label is the value that marks all that the XR composes.
func (p *pass) label() string {
	return cmp.Or(object.Label(p.Composite, crossplane.CompositeLabel), p.id.Name)
}

func (p *pass) labelled(live *structpb.Struct) bool {
	return object.Label(live, crossplane.CompositeLabel) == p.label()
}

func (p *pass) invited(live *structpb.Struct) bool {
	return cluster.Invites(object.Annotation(live, cluster.AdoptAnnotation), p.id.Kind, p.id.Name)
}

// markSecret labels the connection Secret, unless it is the XR's already and would change only for that.
func (p *pass) markSecret(r *Resource) {
	if !r.Controlled || p.labelled(r.Live) {
		r.Desired = object.SetText(r.Desired, p.label(), "metadata", "labels", crossplane.CompositeLabel)
	}
}
