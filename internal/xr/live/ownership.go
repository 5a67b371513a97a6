package live

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/internal/object"
)

// LastApplied is where kubectl's client-side apply keeps what it sent.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Ownership is two sets of fields, in the form of managedFields: those of whoever applies, and those of all others.
type Ownership struct{ Own, Others *structpb.Struct }

// ManagerOf returns the field manager under which either controller applies an XR's resources.
func ManagerOf(composite object.Identity) string {
	kind := schema.GroupKind{Group: composite.Group(), Kind: composite.Kind}
	return fmt.Sprintf("apiextensions.crossplane.io/composed/%x", sha256.Sum256([]byte(composite.Name+kind.String())))
}

func ownershipOf(o *structpb.Struct, isOwn func(manager, operation string) bool) (sets Ownership) {
	for _, item := range object.Items(o, "metadata", "managedFields") {
		entry := item.GetStructValue()
		if fields := object.Child(entry, "fieldsV1"); object.Text(entry, "subresource") == "" && isOwn(object.Text(entry, "manager"), object.Text(entry, "operation")) {
			sets.Own = object.Merge(sets.Own, fields)
		} else {
			sets.Others = object.Merge(sets.Others, fields)
		}
	}
	return sets
}

// ByManager returns an object's ownership as one manager's apply meets it.
func ByManager(o *structpb.Struct, name string) Ownership {
	return ownershipOf(o, func(manager, operation string) bool { return manager == name && operation == "Apply" })
}

// ByUser returns an object's ownership as the next apply of its file meets it, whichever tool sends that.
func ByUser(o, file *structpb.Struct) Ownership {
	sets := ownershipOf(o, func(manager, operation string) bool {
		controller := strings.HasPrefix(manager, "apiextensions.crossplane.io/") || strings.HasPrefix(manager, "fnpipe.dev/")
		return operation == "Apply" && !controller || manager == "kubectl-client-side-apply" || manager == "helm"
	})
	if last := (&structpb.Struct{}); last.UnmarshalJSON([]byte(object.Annotation(o, LastApplied))) == nil {
		sets.Own = FieldsOf(last)
	} else if sets.Own == nil {
		sets.Own = FieldsOf(file)
	}
	return sets
}

// FieldsOf returns the set of an object's fields, in which each list is one field.
func FieldsOf(o *structpb.Struct) *structpb.Struct {
	set := object.Fields{".": object.Map(nil)}
	for key, value := range o.GetFields() {
		if set["f:"+key] = object.Map(nil); value.GetStructValue() != nil {
			set["f:"+key] = structpb.NewStructValue(FieldsOf(value.GetStructValue()))
		}
	}
	return &structpb.Struct{Fields: set}
}

func (s Ownership) at(name string) Ownership {
	return Ownership{object.Child(s.Own, name), object.Child(s.Others, name)}
}

// whole reports whether a value is owned, but none of its parts is.
func (s Ownership) whole() bool {
	return (s.Own != nil || s.Others != nil) && len(s.Own.GetFields())+len(s.Others.GetFields()) == 0
}
