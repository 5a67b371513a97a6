package xrender

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// observed is the given state of a cluster, shared out among composite
// resources. Its maps are keyed by identities without a version.
type observed struct {
	documents []manifest.Document
	objects   map[object.Identity]*structpb.Struct
	// composed lists the resources of each owner.
	composed map[object.Identity][]*structpb.Struct
	// claimed names the composite resource of each claim.
	claimed map[object.Identity]string
	// labelled lists the resources that bear each claim's namespace and name.
	labelled map[[2]string][]*structpb.Struct
	// claimedUIDs has the UIDs of the composite resources that were found by those labels.
	claimedUIDs map[object.Identity]string
}

// newObserved lets a later document replace an earlier one of the same object.
func newObserved(documents []manifest.Document) *observed {
	o := &observed{
		objects: map[object.Identity]*structpb.Struct{}, composed: map[object.Identity][]*structpb.Struct{}, claimed: map[object.Identity]string{},
		labelled: map[[2]string][]*structpb.Struct{}, claimedUIDs: map[object.Identity]string{},
	}
	for _, d := range documents {
		o.objects[object.Identify(d.Object).Unversioned()] = d.Object
	}
	for _, d := range documents {
		id := object.Identify(d.Object)
		if o.find(id) != d.Object && id.Name != "" {
			continue
		}
		o.documents = append(o.documents, d)
		if key := claimOf(d.Object); key[1] != "" {
			o.labelled[key] = append(o.labelled[key], d.Object)
		}
		if ref := object.Child(d.Object, "spec", "claimRef"); ref != nil {
			o.claimed[referredTo(ref, "")] = id.Name
		}
	}
	return o
}

// referredTo returns the identity in a reference, which may leave out the namespace.
func referredTo(ref *structpb.Struct, namespace string) object.Identity {
	id := object.Referent(ref).Unversioned()
	id.Namespace = cmp.Or(id.Namespace, namespace)
	return id
}

func (o *observed) find(id object.Identity) *structpb.Struct { return o.objects[id.Unversioned()] }

func (o *observed) of(owner *structpb.Struct) []*structpb.Struct {
	return o.composed[object.Identify(owner).Unversioned()]
}

// checkObserved refuses what a cluster would pass over, since in a file it is a mistake.
func checkObserved(composite *structpb.Struct, composed []*structpb.Struct) error {
	var errs []error
	namespace, uid := object.Identify(composite).Namespace, object.UID(composite)
	for _, resource := range composed {
		id := object.Identify(resource)
		if owner := object.Controller(resource); owner != nil && object.Text(owner, "uid") != uid {
			errs = append(errs, fmt.Errorf("the observed %s is controlled by %s with UID %q, and this XR's is %q; if that is this XR, give it that metadata.uid",
				id, referredTo(owner, ""), object.Text(owner, "uid"), uid))
		}
		if namespace != "" && id.Namespace != namespace {
			errs = append(errs, fmt.Errorf("the observed %s is not in the XR's namespace, %s", id, namespace))
		}
		if object.Annotation(resource, crossplane.ResourceNameAnnotation) == "" && !isConnectionSecret(resource) {
			errs = append(errs, fmt.Errorf("the observed %s needs the annotation %s, with its name in the pipeline", id, crossplane.ResourceNameAnnotation))
		}
	}
	return errors.Join(errs...)
}

// owners indexes all that could own an observed resource.
type owners struct {
	roots, known map[object.Identity]bool
	byUID        map[string]object.Identity
	// byRef maps a resource to the composite whose resourceRefs list it.
	byRef map[object.Identity]object.Identity
	// byName maps a namespace and a name to the roots that have them.
	byName map[[2]string][]object.Identity
}

func (w *World) indexOwners() owners {
	index := owners{
		roots: map[object.Identity]bool{}, known: map[object.Identity]bool{}, byUID: map[string]object.Identity{},
		byRef: map[object.Identity]object.Identity{}, byName: map[[2]string][]object.Identity{},
	}
	add := func(o *structpb.Struct) object.Identity {
		id := object.Identify(o).Unversioned()
		index.known[id], index.byUID[w.uidOf(o)] = true, id
		for _, ref := range slices.Concat(object.Items(o, "spec", "resourceRefs"), object.Items(o, "spec", "crossplane", "resourceRefs")) {
			index.byRef[referredTo(ref.GetStructValue(), id.Namespace)] = id
		}
		return id
	}
	for _, d := range w.observed.documents {
		add(d.Object)
	}
	for _, r := range w.roots {
		if id := add(r.composite); !index.roots[id] {
			key := [2]string{id.Namespace, id.Name}
			index.roots[id], index.byName[key] = true, append(index.byName[key], id)
		}
	}
	return index
}

// ownerOf tries the surest evidence first.
func (index owners) ownerOf(resource *structpb.Struct) (owner object.Identity, found bool) {
	id, ref := object.Identify(resource).Unversioned(), object.Controller(resource)
	if ref == nil {
		owner, found = index.byRef[id]
		return owner, found
	}
	if owner, found = index.byUID[object.Text(ref, "uid")]; found {
		return owner, true
	}
	if owner = referredTo(ref, id.Namespace); !index.known[owner] {
		owner.Namespace = ""
	}
	return owner, index.known[owner]
}

// labelled returns the roots that a resource's composite label could mean.
func (index owners) labelled(resource *structpb.Struct) []object.Identity {
	name := object.Label(resource, crossplane.CompositeLabel)
	if named := index.byName[[2]string{object.Identify(resource).Namespace, name}]; len(named) > 0 {
		return named
	}
	return index.byName[[2]string{"", name}]
}

// assignObserved gives each observed resource to its composite resource. With
// one XR, all that belongs to no other is that XR's, as in "crossplane render".
func (w *World) assignObserved() error {
	if len(w.observed.documents) == 0 {
		return nil
	}
	index, claims := w.indexOwners(), map[[2]string][]object.Identity{}
	for _, r := range w.roots {
		if id := object.Identify(r.claim); r.claim != nil {
			key := [2]string{id.Namespace, id.Name}
			claims[key] = append(claims[key], object.Identify(r.composite).Unversioned())
		}
	}
	for _, d := range w.observed.documents {
		id := object.Identify(d.Object)
		if index.roots[id.Unversioned()] || w.neverComposed(d.Object) {
			continue
		}
		if id.Name == "" {
			w.warnf("%s: the observed %s is ignored, because it has no metadata.name", d.Position(), id)
			w.doubts = append(w.doubts, d.Position()+": the observed "+id.String()+" has no metadata.name")
			continue
		}
		owner, found := index.ownerOf(d.Object)
		switch labelled := index.labelled(d.Object); {
		case found:
		case isConnectionSecret(d.Object):
			continue // A claim's copy, say.
		case len(w.roots) == 1:
			owner = object.Identify(w.roots[0].composite).Unversioned()
		case !isMarked(d.Object):
			continue
		case object.Controller(d.Object) != nil:
			w.warnf("%s: the observed %s is ignored: its controller, %s, is not given", d.Position(), id, owner)
			if isComposed(d.Object) && (len(labelled) > 0 || len(claims[claimOf(d.Object)]) > 0) {
				w.doubts = append(w.doubts, fmt.Sprintf("%s: the observed %s has the labels of a given XR, but its controller, %s, is not given", d.Position(), id, owner))
			}
			continue
		case len(labelled) == 1:
			owner = labelled[0]
		case len(claims[claimOf(d.Object)]) == 1:
			owner = claims[claimOf(d.Object)][0]
		default:
			return fmt.Errorf("%s: cannot tell which XR composed the observed %s; give it the label %s with that XR's name, or an owner reference",
				d.Position(), id, crossplane.CompositeLabel)
		}
		w.observed.composed[owner] = append(w.observed.composed[owner], d.Object)
	}
	return nil
}

// neverComposed recognises the rest of earlier output or of a dump: other XRs, claims,
// and the Endpoints that copy a Service's labels.
func (w *World) neverComposed(o *structpb.Struct) bool {
	id := object.Identify(o)
	return !isComposed(o) && (len(w.catalog.ofType(id)) > 0 || w.types.Of(id) != nil || id.APIVersion == "v1" && id.Kind == "Endpoints")
}

// isComposed tells a composed resource from a ReplicaSet, which copies its Deployment's annotations.
func isComposed(o *structpb.Struct) bool {
	return object.Annotation(o, crossplane.ResourceNameAnnotation) != "" && object.Text(object.Controller(o), "apiVersion") != "apps/v1"
}

// isMarked reports whether an object bears any of the marks that Crossplane puts on what it composes.
func isMarked(o *structpb.Struct) bool {
	return isComposed(o) || object.Label(o, crossplane.CompositeLabel) != "" || object.Label(o, crossplane.ClaimNameLabel) != ""
}

// claimOf returns the namespace and the name of the claim that a resource's labels name.
func claimOf(o *structpb.Struct) [2]string {
	return [2]string{object.Label(o, crossplane.ClaimNamespaceLabel), object.Label(o, crossplane.ClaimNameLabel)}
}

func isConnectionSecret(o *structpb.Struct) bool {
	return object.Text(o, "kind") == "Secret" && object.Text(o, "type") == crossplane.ConnectionSecretType &&
		object.Annotation(o, crossplane.ResourceNameAnnotation) == ""
}
