package xrender

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// maxNamePrefix is where Kubernetes cuts a generateName.
const maxNamePrefix = 58

// inNamespace puts a claim that names no namespace where kubectl would.
func inNamespace(claim *structpb.Struct) *structpb.Struct {
	if object.Identify(claim).Namespace != "" {
		return claim
	}
	return object.SetText(claim, "default", "metadata", "namespace")
}

// CompositeFor returns the composite resource that Crossplane makes for a claim.
func CompositeFor(claim *structpb.Struct, t *crossplane.Definition) *structpb.Struct {
	return compositeFor(inNamespace(claim), t, newObserved(nil))
}

// compositeFor is [CompositeFor] where that may exist already.
func compositeFor(claim *structpb.Struct, t *crossplane.Definition, existing *observed) *structpb.Struct {
	id := object.Identify(claim)
	spec := object.Overlay(object.Child(claim, "spec"), nil)
	for _, claimOnly := range []string{"resourceRef", "compositeDeletePolicy", "writeConnectionSecretToRef", "publishConnectionDetailsTo"} {
		delete(spec.Fields, claimOnly)
	}
	spec.Fields["claimRef"] = structpb.NewStructValue(object.Strings("apiVersion", id.APIVersion, "kind", id.Kind, "namespace", id.Namespace, "name", id.Name))

	metadata := object.Strings("name", compositeName(claim, t, existing))
	metadata.Fields["labels"] = structpb.NewStructValue(object.Overlay(unreserved(claim, "labels"),
		object.Strings(crossplane.ClaimNameLabel, id.Name, crossplane.ClaimNamespaceLabel, id.Namespace)))
	if annotations := unreserved(claim, "annotations"); len(annotations.GetFields()) > 0 {
		metadata.Fields["annotations"] = structpb.NewStructValue(annotations)
	}
	composite := object.Strings("apiVersion", id.APIVersion, "kind", t.Spec.Names.Kind)
	composite.Fields["metadata"], composite.Fields["spec"] = structpb.NewStructValue(metadata), structpb.NewStructValue(spec)
	return composite
}

// compositeName keeps the name of a composite resource that exists. A new one
// gets a hash where a cluster would put five random characters.
func compositeName(claim *structpb.Struct, t *crossplane.Definition, existing *observed) string {
	id := object.Identify(claim)
	labelled := existing.traceClaim(id, t)
	if name := cmp.Or(object.Text(claim, "spec", "resourceRef", "name"), existing.claimed[id.Unversioned()], labelled); name != "" || id.Name == "" {
		return name
	}
	prefix, sum := id.Name+"-", sha256.Sum256([]byte(id.String()))
	return prefix[:min(len(prefix), maxNamePrefix)] + hex.EncodeToString(sum[:])[:5]
}

// traceClaim returns the name of a claim's composite resource as the labels of its resources
// have it, and notes its UID. Claims of two kinds may share a name, so an owner is the surer sign.
func (o *observed) traceClaim(claim object.Identity, t *crossplane.Definition) (name string) {
	for _, resource := range o.labelled[[2]string{claim.Namespace, claim.Name}] {
		label, ref := object.Label(resource, crossplane.CompositeLabel), object.Controller(resource)
		switch owner := object.Referent(ref); {
		case owner.Kind == t.Spec.Names.Kind && owner.Group() == t.Spec.Group && cmp.Or(label, owner.Name) == owner.Name:
			o.claimedUIDs[owner.Unversioned()] = object.Text(ref, "uid")
			return owner.Name
		case owner.Name != label:
			name = cmp.Or(name, label) // It has no owner, or a nested one.
		}
	}
	return name
}

// unreserved returns the labels or annotations that are not Kubernetes' own.
func unreserved(claim *structpb.Struct, field string) *structpb.Struct {
	kept := object.Overlay(object.Child(claim, "metadata", field), nil)
	maps.DeleteFunc(kept.Fields, func(key string, _ *structpb.Value) bool {
		domain, _, _ := strings.Cut(key, "/")
		return strings.HasSuffix(domain, "kubernetes.io") || strings.HasSuffix(domain, "k8s.io")
	})
	return kept
}
