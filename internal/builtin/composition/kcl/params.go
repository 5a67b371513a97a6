package kcl

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

var readinessNames = map[fnv1.Ready]string{fnv1.Ready_READY_UNSPECIFIED: "Unspecified", fnv1.Ready_READY_TRUE: "True", fnv1.Ready_READY_FALSE: "False"}

// These have the field names, and the order, that a program sees.
type (
	observed struct {
		ConnectionDetails map[string][]byte
		Resource          map[string]any
	}
	desired struct {
		Ready    string
		Resource map[string]any
	}
	required struct{ Resource map[string]any }
)

func plain(o *structpb.Struct) map[string]any { return object.ToMap(o, object.Floats) }

// params returns the value of option("params").
func (s *step) params(call *xfn.Call) map[string]any {
	req := call.Request
	ocds, dcds := map[string]observed{}, map[string]desired{}
	for name, r := range req.GetObserved().GetResources() {
		details := r.GetConnectionDetails()
		if details == nil {
			details = map[string][]byte{}
		}
		ocds[name] = observed{details, plain(r.GetResource())}
	}
	for name, r := range req.GetDesired().GetResources() {
		dcds[name] = desired{readinessNames[r.GetReady()], plain(r.GetResource())}
	}
	params := plain(s.Spec.Params)
	params["oxr"], params["dxr"] = plain(call.Composite()), plain(desiredComposite(call))
	params["ocds"], params["dcds"], params["ctx"] = ocds, dcds, plain(req.GetContext())
	params["extraResources"] = requiredLists(req.GetExtraResources()) //nolint:staticcheck // The releases pass both.
	if s.hasRequiredResources {
		params["requiredResources"] = requiredLists(req.GetRequiredResources())
	}
	return params
}

func desiredComposite(call *xfn.Call) *structpb.Struct {
	id := object.Identify(call.Composite())
	return object.Overlay(call.Request.GetDesired().GetComposite().GetResource(), object.Strings("apiVersion", id.APIVersion, "kind", id.Kind))
}

func requiredLists(found map[string]*fnv1.Resources) map[string][]required {
	lists := make(map[string][]required, len(found))
	for name, resources := range found {
		lists[name] = []required{}
		for _, r := range resources.GetItems() {
			lists[name] = append(lists[name], required{plain(r.GetResource())})
		}
	}
	return lists
}

// resourceList returns the value of option("resource_list"), whose config is the input as a KCLRun.
func resourceList(input *structpb.Struct, target string, params map[string]any) map[string]any {
	config, spec := plain(input), plain(object.Child(input, "spec"))
	spec["params"], spec["target"] = params, target
	config["apiVersion"], config["kind"], config["spec"] = "krm.kcl.dev/v1alpha1", "KCLRun", spec
	return map[string]any{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": []any{}, "functionConfig": config}
}
