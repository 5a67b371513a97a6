package compose

import (
	"cmp"
	"encoding/base64"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// WithSecretRef returns a cluster-scoped composite resource with the
// spec.writeConnectionSecretToRef that its Composition gives to one that has none.
func WithSecretRef(composite *structpb.Struct, composition *crossplane.Composition) *structpb.Struct {
	namespace := composition.Spec.WriteConnectionSecretsToNamespace
	if namespace == "" || object.Identify(composite).Namespace != "" || secretRef(composite) != nil {
		return composite
	}
	ref := object.Strings("name", object.UID(composite), "namespace", namespace)
	return object.Set(composite, structpb.NewStructValue(ref), "spec", "writeConnectionSecretToRef")
}

func secretRef(o *structpb.Struct) *structpb.Struct {
	return object.Child(o, "spec", "writeConnectionSecretToRef")
}

// ConnectionSecret returns the Secret that an owner's spec.writeConnectionSecretToRef
// names, in the owner's namespace if it has one. Unless keys is empty, it has only
// those connection details. It is nil if there is no such name, or if the pipeline
// composes that Secret itself.
func (o *Outcome) ConnectionSecret(owner *structpb.Struct, keys []string) *structpb.Struct {
	ref := secretRef(owner)
	if ref == nil {
		return nil
	}
	data := object.Fields{}
	for key, value := range o.ConnectionDetails {
		if len(keys) == 0 || slices.Contains(keys, key) {
			data[key] = structpb.NewStringValue(base64.StdEncoding.EncodeToString(value))
		}
	}
	metadata := object.Strings("namespace", cmp.Or(object.Identify(owner).Namespace, object.Text(ref, "namespace")), "name", object.Text(ref, "name"))
	metadata.Fields["ownerReferences"] = object.List(object.ControllerReference(owner))
	secret := object.Strings("apiVersion", "v1", "kind", "Secret", "type", crossplane.ConnectionSecretType)
	secret.Fields["metadata"], secret.Fields["data"] = structpb.NewStructValue(metadata), object.Map(data)
	if slices.ContainsFunc(o.Desired, func(c Composed) bool { return object.Identify(c.Desired) == object.Identify(secret) }) {
		return nil
	}
	return secret
}
