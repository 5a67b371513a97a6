package compose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// krmStep makes a step of a KRM function. Its items are the desired composed
// resources, and its config is the step's input.
type krmStep struct{ fn function.KRM }

// sentItem is what a KRM function was told of a desired resource.
type sentItem struct {
	name string
	// lentName is the metadata.name that it will get, if it has none yet. KRM
	// functions need one, and may write it into references.
	lentName string
}

func (k krmStep) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	list, sent, err := toResourceList(req)
	if err != nil {
		return nil, err
	}
	failure := k.fn.Process(ctx, list)
	rsp := &fnv1.RunFunctionResponse{Context: req.GetContext()}
	rsp.Results = fromResults(list, failure)
	if failure != nil {
		return rsp, nil //nolint:nilerr // The failure is a fatal result, so that warnings survive it.
	}
	rsp.Desired = &fnv1.State{Composite: req.GetDesired().GetComposite()}
	rsp.Desired.Resources, err = fromItems(list.Items, sent, req.GetDesired().GetResources())
	return rsp, err
}

func toResourceList(req *fnv1.RunFunctionRequest) (list *function.ResourceList, sent map[*resource.Resource]sentItem, err error) {
	list, sent = &function.ResourceList{}, map[*resource.Resource]sentItem{}
	if req.GetInput() != nil {
		if list.Config, err = toResource(req.GetInput()); err != nil {
			return nil, nil, err
		}
	}
	desired, observed := req.GetDesired().GetResources(), req.GetObserved()
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		o, item := desired[name].GetResource(), sentItem{name: name}
		if object.Identify(o).Name == "" {
			item.lentName = naming(observed.GetComposite().GetResource(), name, o, observed.GetResources()[name].GetResource())["name"].GetStringValue()
			o = object.SetText(o, item.lentName, "metadata", "name")
		}
		r, err := toResource(object.SetText(o, name, "metadata", "annotations", crossplane.ResourceNameAnnotation))
		if err != nil {
			return nil, nil, fmt.Errorf("composed resource %q: %w", name, err)
		}
		r.Package, r.Path, r.Index = ".", r.DefaultPath(), 0
		list.Items, sent[r] = append(list.Items, r), item
	}
	return list, sent, nil
}

func toResource(o *structpb.Struct) (*resource.Resource, error) {
	root, err := yamltree.FromValue(object.ToMap(o, object.Integers))
	return resource.New(root), err
}

func fromItems(items []*resource.Resource, sent map[*resource.Resource]sentItem, before map[string]*fnv1.Resource) (map[string]*fnv1.Resource, error) {
	taken := map[string]bool{}
	for _, r := range items {
		if item, ok := sent[r]; ok {
			taken[item.name] = true
		}
	}
	resources := make(map[string]*fnv1.Resource, len(items))
	for _, r := range items {
		item, ok := sent[r]
		if !ok {
			// A copy has the annotation of its source.
			if item.name = r.Annotation(crossplane.ResourceNameAnnotation); item.name == "" || taken[item.name] {
				item.name = strings.ToLower(r.Kind()) + "-" + r.Name()
			}
			if taken[item.name] {
				return nil, fmt.Errorf("two items are named %q in the pipeline; give each its own annotation %s", item.name, crossplane.ResourceNameAnnotation)
			}
			taken[item.name] = true
		}
		value, err := object.FromGo(r.Root.Value())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r, err)
		}
		o := value.GetStructValue()
		if item.lentName != "" && r.Name() == item.lentName {
			o = object.Set(o, nil, "metadata", "name")
		}
		resources[item.name] = &fnv1.Resource{Resource: o, Ready: before[item.name].GetReady(), ConnectionDetails: before[item.name].GetConnectionDetails()}
	}
	return resources, nil
}

// fromResults follows kpt, where the exit code decides failure and a result's severity does not.
func fromResults(list *function.ResourceList, failure error) (results []*fnv1.Result) {
	var causes []string
	for _, result := range list.Results {
		message := result.Message
		if ref := result.ResourceRef; ref != nil {
			message = object.Identity{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}.String() + ": " + message
		}
		switch severity := cmp.Or(result.Severity, kpt.SeverityInfo); {
		case severity == kpt.SeverityInfo:
			results = append(results, &fnv1.Result{Severity: fnv1.Severity_SEVERITY_NORMAL, Message: message})
		case severity == kpt.SeverityError && failure != nil:
			causes = append(causes, message)
		default:
			results = append(results, &fnv1.Result{Severity: fnv1.Severity_SEVERITY_WARNING, Message: message})
		}
	}
	if failure == nil {
		return results
	}
	if log := strings.TrimSpace(list.Stderr); log != "" {
		causes = append(causes, strings.Split(log, "\n")...)
	}
	message := strings.Join(append([]string{failure.Error()}, causes...), "\n  ")
	return append(results, &fnv1.Result{Severity: fnv1.Severity_SEVERITY_FATAL, Message: message})
}
