package patchandtransform

import (
	"encoding/base64"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// detail is one of the composite's connection details. One that cannot be read
// is left out, since it may yet appear.
type detail struct {
	name string
	read func(observed *fnv1.Resource) ([]byte, bool)
}

func compileDetail(in detailInput) (detail, error) {
	d := detail{name: in.Name}
	switch {
	case in.Name == "":
		return d, required("name")
	case in.Type == "FromValue" && in.Value != nil:
		d.read = func(*fnv1.Resource) ([]byte, bool) { return []byte(*in.Value), true }
	case in.Type == "FromConnectionSecretKey" && in.FromConnectionSecretKey != nil:
		d.read = func(observed *fnv1.Resource) ([]byte, bool) {
			value, ok := observed.GetConnectionDetails()[*in.FromConnectionSecretKey]
			return value, ok
		}
	case in.Type == "FromFieldPath" && in.FromFieldPath != nil:
		d.read = readField(fieldpath.Parse(*in.FromFieldPath))
	default:
		return d, fmt.Errorf("type is %q, but must be FromValue with value, FromConnectionSecretKey with fromConnectionSecretKey, or FromFieldPath with fromFieldPath", in.Type)
	}
	return d, nil
}

func readField(path fieldpath.Path) func(*fnv1.Resource) ([]byte, bool) {
	return func(observed *fnv1.Resource) ([]byte, bool) {
		value, err := path.Get(observed.GetResource())
		if err != nil {
			return nil, false
		}
		content, err := textOrJSON(object.ToGo(value, object.Floats))
		return content, err == nil
	}
}

// composeSecret adds a Secret for a v2 composite, for which Crossplane no longer
// publishes connection details itself.
func (r *render) composeSecret() error {
	composite := r.call.Composite()
	if !r.composesSecret || len(r.details) == 0 || object.Field(composite, "spec", "crossplane") == nil {
		return nil
	}
	ref, err := r.patchSecretRef(r.baseSecretRef(composite))
	if err != nil {
		return err
	}
	data := make(map[string]*structpb.Value, len(r.details))
	for name, value := range r.details {
		data[name] = structpb.NewStringValue(base64.StdEncoding.EncodeToString(value))
	}
	secret := stringFields("apiVersion", "v1", "kind", "Secret", "type", "connection.crossplane.io/v1alpha1")
	secret.Fields["data"] = structpb.NewStructValue(&structpb.Struct{Fields: data})
	r.desired[object.Text(composite, "metadata", "name")+"-connection-secret"] = &fnv1.Resource{
		Resource: withIdentity(secret, ref.Name, ref.Namespace),
		Ready:    fnv1.Ready_READY_TRUE,
	}
	return nil
}

// baseSecretRef prefers the composite's own reference, then the input's.
func (r *render) baseSecretRef(composite *structpb.Struct) secretRef {
	if own := object.Field(composite, "spec", "writeConnectionSecretToRef"); own != nil {
		var ref secretRef
		if _, err := (xfn.Schema{}).Decode("", own, &ref); err == nil {
			return ref
		}
	}
	if r.secretRef != (secretRef{}) {
		return r.secretRef
	}
	return secretRef{object.Text(composite, "metadata", "name") + "-connection", object.Text(composite, "metadata", "namespace")}
}

func (r *render) patchSecretRef(ref secretRef) (secretRef, error) {
	target := &r.objects[desiredResource]
	*target = content{fields: stringFields("apiVersion", "v1", "kind", "SecretReference", "name", ref.Name, "namespace", ref.Namespace)}
	for _, p := range r.secretPatches {
		// An optional copy may fail for any reason, and a combine for none.
		if err := r.apply(p, ""); err != nil && (!p.optional || isCombine(p.kind)) {
			return ref, fmt.Errorf("%s: %w", p, err)
		}
	}
	if name, ok := object.AsString(object.Field(target.fields, "name")); ok {
		ref.Name = name
	}
	if namespace, ok := object.AsString(object.Field(target.fields, "namespace")); ok {
		ref.Namespace = namespace
	}
	return ref, nil
}

// stringFields builds an object from keys and values in turn.
func stringFields(pairs ...string) *structpb.Struct {
	out := &structpb.Struct{Fields: make(map[string]*structpb.Value, len(pairs)/2)}
	for i := 0; i < len(pairs); i += 2 {
		out.Fields[pairs[i]] = structpb.NewStringValue(pairs[i+1])
	}
	return out
}
