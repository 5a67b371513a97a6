// Package object reads and derives Kubernetes objects that are held as protobuf
// Structs. A Struct is never changed once it is built, so objects share parts.
package object

import (
	"encoding/base64"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
)

// Fields are the entries of an object.
type Fields = map[string]*structpb.Value

// Identity tells one object from another.
type Identity struct{ APIVersion, Kind, Namespace, Name string }

// Identify returns an object's identity.
func Identify(o *structpb.Struct) Identity {
	metadata := Child(o, "metadata")
	return Identity{Text(o, "apiVersion"), Text(o, "kind"), Text(metadata, "namespace"), Text(metadata, "name")}
}

// Group returns the API group, which is empty for the core one.
func (id Identity) Group() string {
	if group, _, ok := strings.Cut(id.APIVersion, "/"); ok {
		return group
	}
	return ""
}

// GroupKind is a kind in any of its versions.
type GroupKind struct{ Group, Kind string }

// GroupKind returns the object's kind.
func (id Identity) GroupKind() GroupKind { return GroupKind{id.Group(), id.Kind} }

// Unversioned returns an identity that is the same in every version of the API.
func (id Identity) Unversioned() Identity {
	id.APIVersion = id.Group() + "/"
	return id
}

// String returns the kind, the namespace and the name.
func (id Identity) String() string {
	if id.Namespace == "" {
		return strings.TrimSpace(id.Kind + " " + id.Name)
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Child returns the object at the keys, or nil.
func Child(o *structpb.Struct, keys ...string) *structpb.Struct {
	return Field(o, keys...).GetStructValue()
}

// Items returns the list at the keys, or nil.
func Items(o *structpb.Struct, keys ...string) []*structpb.Value {
	return Field(o, keys...).GetListValue().GetValues()
}

// UID returns an object's UID, or "".
func UID(o *structpb.Struct) string { return Text(o, "metadata", "uid") }

// Label returns a label's value, or "".
func Label(o *structpb.Struct, key string) string { return Text(o, "metadata", "labels", key) }

// Annotation returns an annotation's value, or "".
func Annotation(o *structpb.Struct, key string) string {
	return Text(o, "metadata", "annotations", key)
}

// Controller returns the owner reference that controls an object, or nil.
func Controller(o *structpb.Struct) *structpb.Struct {
	for _, owner := range Items(o, "metadata", "ownerReferences") {
		if Field(owner.GetStructValue(), "controller").GetBoolValue() {
			return owner.GetStructValue()
		}
	}
	return nil
}

// ControllerReference returns the owner reference by which owner controls an object.
func ControllerReference(owner *structpb.Struct) *structpb.Value {
	id := Identify(owner)
	reference := Strings("apiVersion", id.APIVersion, "kind", id.Kind, "name", id.Name, "uid", UID(owner))
	reference.Fields["controller"] = structpb.NewBoolValue(true)
	reference.Fields["blockOwnerDeletion"] = structpb.NewBoolValue(true)
	return structpb.NewStructValue(reference)
}

// Referent returns the identity in a reference, such as an owner reference.
func Referent(ref *structpb.Struct) Identity {
	return Identity{Text(ref, "apiVersion"), Text(ref, "kind"), Text(ref, "namespace"), Text(ref, "name")}
}

// IsDeleting reports whether an object only waits for its finalizers.
func IsDeleting(o *structpb.Struct) bool { return Text(o, "metadata", "deletionTimestamp") != "" }

// Finalizers returns an object's finalizers.
func Finalizers(o *structpb.Struct) (names []string) {
	for _, item := range Items(o, "metadata", "finalizers") {
		names = append(names, item.GetStringValue())
	}
	return names
}

// WithFinalizers returns o with these finalizers.
func WithFinalizers(o *structpb.Struct, names []string) *structpb.Struct {
	items := make([]*structpb.Value, len(names))
	for i, name := range names {
		items[i] = structpb.NewStringValue(name)
	}
	return Set(o, List(items...), "metadata", "finalizers")
}

// WithoutServerFields returns o without the metadata that only an API server writes.
func WithoutServerFields(o *structpb.Struct) *structpb.Struct {
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		if Field(o, "metadata", key) != nil {
			o = Set(o, nil, "metadata", key)
		}
	}
	return o
}

// Set returns o with value at the keys. It makes the objects on the way.
func Set(o *structpb.Struct, value *structpb.Value, keys ...string) *structpb.Struct {
	if len(keys) > 1 {
		value = structpb.NewStructValue(Set(Child(o, keys[0]), value, keys[1:]...))
	}
	return With(o, keys[0], value)
}

// SetText is [Set] for a string.
func SetText(o *structpb.Struct, text string, keys ...string) *structpb.Struct {
	return Set(o, structpb.NewStringValue(text), keys...)
}

// Strings builds an object from keys and values in turn, without the empty values.
func Strings(pairs ...string) *structpb.Struct {
	fields := make(Fields, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			fields[pairs[i]] = structpb.NewStringValue(pairs[i+1])
		}
	}
	return &structpb.Struct{Fields: fields}
}

// Map returns an object as a value.
func Map(fields Fields) *structpb.Value {
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}

// List returns a list as a value.
func List(items ...*structpb.Value) *structpb.Value {
	return structpb.NewListValue(&structpb.ListValue{Values: items})
}

// IsNull reports whether a value is null or missing.
func IsNull(value *structpb.Value) bool {
	_, null := value.GetKind().(*structpb.Value_NullValue)
	return null || value.GetKind() == nil
}

// WithStringData moves a Secret's stringData into its data, as the API server
// does. A value that is no string is left for its reader to refuse.
func WithStringData(o *structpb.Struct) *structpb.Struct {
	if id := Identify(o); id.APIVersion != "v1" || id.Kind != "Secret" || Child(o, "stringData") == nil {
		return o
	}
	data := Overlay(Child(o, "data"), nil)
	for key, value := range Child(o, "stringData").GetFields() {
		if text, ok := AsString(value); ok {
			value = structpb.NewStringValue(base64.StdEncoding.EncodeToString([]byte(text)))
		}
		data.Fields[key] = value
	}
	return With(With(o, "stringData", nil), "data", structpb.NewStructValue(data))
}
