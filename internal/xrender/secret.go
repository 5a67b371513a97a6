package xrender

import (
	"encoding/base64"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/builtin/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// secretRef returns where a legacy composite resource writes its connection details, or nil.
func secretRef(o *structpb.Struct, composition *crossplane.Composition) *structpb.Struct {
	ref, namespace := object.Child(o, "spec", "writeConnectionSecretToRef"), composition.Spec.WriteConnectionSecretsToNamespace
	if ref == nil && namespace != "" {
		return object.Strings("name", object.UID(o), "namespace", namespace)
	}
	return ref
}

// publish adds the connection Secret of a composite resource, and its claim's
// copy. With no XRD, asking for a Secret is taken to mean that the XR is legacy.
func (j *job) publish(c *composite, result *reconciled, claim *structpb.Struct) {
	ref, details := secretRef(result.seen, c.composition), result.outcome.ConnectionDetails
	if c.definition != nil && !c.definition.Legacy() {
		if len(details) > 0 {
			j.warnf(c, "it has no connection Secret, since only an XR of scope LegacyCluster does; compose a Secret instead")
		}
		return
	}
	if ref == nil {
		if c.parent == nil {
			j.warnf(c, "it has no connection Secret; set the XR's spec.writeConnectionSecretToRef, or the Composition's spec.writeConnectionSecretsToNamespace")
		}
		return
	}
	data := object.Fields{}
	for key, value := range details {
		if c.definition == nil || len(c.definition.Spec.ConnectionSecretKeys) == 0 || slices.Contains(c.definition.Spec.ConnectionSecretKeys, key) {
			data[key] = structpb.NewStringValue(base64.StdEncoding.EncodeToString(value))
		}
	}
	j.secrets = append(j.secrets, connectionSecret(result.seen, xfn.Text(ref, "namespace"), xfn.Text(ref, "name"), data))
	if name := xfn.Text(claim, "spec", "writeConnectionSecretToRef", "name"); name != "" {
		owner := object.SetText(claim, j.uidOf(claim), "metadata", "uid")
		j.secrets = append(j.secrets, connectionSecret(owner, object.Identify(claim).Namespace, name, data))
	}
}

func connectionSecret(owner *structpb.Struct, namespace, name string, data object.Fields) *structpb.Struct {
	metadata := object.Strings("namespace", namespace, "name", name)
	metadata.Fields["ownerReferences"] = object.List(object.ControllerReference(owner))
	secret := object.Strings("apiVersion", "v1", "kind", "Secret", "type", crossplane.ConnectionSecretType)
	secret.Fields["metadata"], secret.Fields["data"] = structpb.NewStructValue(metadata), object.Map(data)
	return secret
}
