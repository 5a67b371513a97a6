package sensitive

import (
	"context"
	"fmt"
	"strconv"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/redact"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// AddObject adds the secrets in an object, which must never change. It may be nil.
func (v *Values) AddObject(o *structpb.Struct) { v.Later(func() { v.searchObject(o) }) }

// AddMap is [Values.AddObject] for decoded JSON.
func (v *Values) AddMap(o map[string]any) {
	v.Later(func() {
		root, _ := yamltree.FromValue(o) // It takes all that JSON can hold.
		v.AddTree(root)
	})
}

// RunFunction calls a composition function, and hides secrets in its results, its conditions and its error.
func (v *Values) RunFunction(ctx context.Context, fn function.Composition, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := fn.RunFunction(ctx, req)
	v.AddRequest(req)
	v.Later(func() {
		v.searchState(rsp.GetDesired())
		v.searchObject(rsp.GetContext())
	})
	for _, result := range rsp.GetResults() {
		if clean := v.Text(result.GetMessage()); clean != result.GetMessage() {
			result.Message = clean
		}
	}
	for _, condition := range rsp.GetConditions() {
		if clean := v.Text(condition.GetMessage()); clean != condition.GetMessage() {
			condition.Message = &clean
		}
	}
	return rsp, v.Error(err)
}

// AddRequest adds a request's credentials, connection details and Secrets.
func (v *Values) AddRequest(req *fnv1.RunFunctionRequest) {
	v.Later(func() {
		for _, credentials := range req.GetCredentials() {
			v.addData(credentials.GetCredentialData().GetData())
		}
		v.searchState(req.GetObserved())
		v.searchState(req.GetDesired())
		v.searchObject(req.GetContext())
		v.searchObject(req.GetInput())
		//nolint:staticcheck // Older functions still ask by ExtraResources.
		for _, answers := range []map[string]*fnv1.Resources{req.GetRequiredResources(), req.GetExtraResources()} {
			for _, answer := range answers {
				for _, r := range answer.GetItems() {
					v.searchResource(r)
				}
			}
		}
	})
}

func (v *Values) addData(data map[string][]byte) {
	for _, value := range data {
		v.secrets.Add(string(value))
	}
}

func (v *Values) searchState(state *fnv1.State) {
	v.searchResource(state.GetComposite())
	for _, r := range state.GetResources() {
		v.searchResource(r)
	}
}

func (v *Values) searchResource(r *fnv1.Resource) {
	v.addData(r.GetConnectionDetails())
	v.searchObject(r.GetResource())
}

func (v *Values) searchObject(o *structpb.Struct) {
	if o != nil && v.isNew(o) {
		v.search(structpb.NewStructValue(o))
	}
}

// search builds a tree only of the Secrets that it meets.
func (v *Values) search(value *structpb.Value) {
	if isSecret(value) {
		v.AddMap(value.GetStructValue().AsMap())
		return
	}
	v.addHolders(findInJSON(value.GetStringValue()))
	for _, field := range value.GetStructValue().GetFields() {
		v.search(field)
	}
	for _, item := range value.GetListValue().GetValues() {
		v.search(item)
	}
}

func isSecret(value *structpb.Value) bool {
	kind := object.Text(value.GetStructValue(), "kind")
	return kind == "Secret" || kind == "SecretList"
}

// Data returns a copy of decoded JSON, such as a pipeline's context, that is fit to show.
// The values of its Secrets are replaced, and so are the known values wherever they occur.
func (v *Values) Data(data any) any {
	switch data := data.(type) {
	case nil, bool:
		return data
	case string:
		return v.Text(data)
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = v.Data(item)
		}
		return items
	case map[string]any:
		if data["kind"] == "Secret" {
			root, _ := yamltree.FromValue(data) // It takes all that JSON can hold.
			for _, f := range secretAt(root).fields {
				f.node.SetText(redact.Placeholder)
			}
			return root.Value()
		}
		fields := make(map[string]any, len(data))
		for key, value := range data {
			fields[key] = v.Data(value)
		}
		return fields
	}
	text := fmt.Sprint(data)
	if number, ok := data.(float64); ok {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if v.Text(text) == redact.Placeholder {
		return redact.Placeholder
	}
	return data
}
