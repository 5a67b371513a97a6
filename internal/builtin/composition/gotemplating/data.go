package gotemplating

import (
	"encoding/base64"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// dict is part of a template's data. It leaves out what is unset, as protobuf's
// JSON does.
type dict = map[string]any

// templateData returns the request as protobuf's JSON would show it to the
// release. It is a copy, since a template may change it.
func (t *traits) templateData(req *fnv1.RunFunctionRequest) dict {
	data := make(dict, 8)
	put(data, "meta", req.GetMeta(), t.metaData)
	put(data, "observed", req.GetObserved(), stateData)
	put(data, "desired", req.GetDesired(), stateData)
	put(data, "input", req.GetInput(), structData)
	put(data, "context", req.GetContext(), structData)
	if t.seesExtraResources {
		putAll(data, "extraResources", req.GetExtraResources(), itemsData) //nolint:staticcheck // Templates still read it.
	}
	if t.seesCredentials {
		putAll(data, "credentials", req.GetCredentials(), credentialsData)
	}
	if t.seesRequiredResources {
		putAll(data, "requiredResources", req.GetRequiredResources(), itemsData)
		putAll(data, "requiredSchemas", req.GetRequiredSchemas(), schemaData)
		if required, ok := data["requiredResources"]; ok && data["extraResources"] == nil {
			data["extraResources"] = required
		}
	}
	return data
}

func isRequestField(key string) bool {
	return (*fnv1.RunFunctionRequest)(nil).ProtoReflect().Descriptor().Fields().ByJSONName(key) != nil
}

func put[M any](into dict, key string, message *M, convert func(*M) dict) {
	if message != nil {
		into[key] = convert(message)
	}
}

func putAll[V, Out any](into dict, key string, entries map[string]V, convert func(V) Out) {
	if len(entries) == 0 {
		return
	}
	out := make(dict, len(entries))
	for name, entry := range entries {
		out[name] = convert(entry)
	}
	into[key] = out
}

func putList[V, Out any](into dict, key string, items []V, convert func(V) Out) {
	if len(items) == 0 {
		return
	}
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	into[key] = out
}

func structData(s *structpb.Struct) dict { return object.ToMap(s, object.Integers) }

func (t *traits) metaData(meta *fnv1.RequestMeta) dict {
	out := dict{}
	if meta.GetTag() != "" {
		out["tag"] = meta.GetTag()
	}
	if t.seesRequiredResources {
		putList(out, "capabilities", meta.GetCapabilities(), fnv1.Capability.String)
	}
	return out
}

func stateData(state *fnv1.State) dict {
	out := dict{}
	put(out, "composite", state.GetComposite(), resourceData)
	putAll(out, "resources", state.GetResources(), resourceData)
	return out
}

func resourceData(resource *fnv1.Resource) dict {
	out := dict{}
	put(out, "resource", resource.GetResource(), structData)
	putAll(out, "connectionDetails", resource.GetConnectionDetails(), base64.StdEncoding.EncodeToString)
	if ready := resource.GetReady(); ready != fnv1.Ready_READY_UNSPECIFIED {
		out["ready"] = ready.String()
	}
	return out
}

func itemsData(resources *fnv1.Resources) dict {
	out := dict{}
	putList(out, "items", resources.GetItems(), resourceData)
	return out
}

func credentialsData(credentials *fnv1.Credentials) dict {
	out := dict{}
	put(out, "credentialData", credentials.GetCredentialData(), func(c *fnv1.CredentialData) dict {
		inner := dict{}
		putAll(inner, "data", c.GetData(), base64.StdEncoding.EncodeToString)
		return inner
	})
	return out
}

func schemaData(schema *fnv1.Schema) dict {
	out := dict{}
	put(out, "openapiV3", schema.GetOpenapiV3(), structData)
	return out
}
