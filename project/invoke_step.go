package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/run/krmtext"
	"github.com/fnpipe/fnpipe/resource"
)

func invokeKRM(ctx context.Context, fn function.KRM, m Message) (*Reply, error) {
	list, err := resourceListOf(ctx, m)
	if err != nil {
		return nil, err
	}
	failure := new(sensitive.Values).Process(ctx, fn, list, list.Items)
	reply := &Reply{Log: list.Stderr}
	if failure != nil && len(list.Results) == 0 {
		return reply, failure
	}
	if reply.Body, err = krmtext.Reply(list.Items, list.Results, failure != nil); err != nil {
		return nil, err
	}
	return reply, failure
}

func resourceListOf(ctx context.Context, m Message) (*function.ResourceList, error) {
	list := &function.ResourceList{}
	switch {
	case m.Package != "":
		tree, err := resource.ReadTree(ctx, m.Package)
		if err != nil {
			return nil, err
		}
		list.Items = tree.Resources
	case m.Data != nil:
		stream, err := resource.ReadStream("the data", bytes.NewReader(m.Data))
		if err != nil {
			return nil, err
		}
		list.Items, list.Config = stream.Resources, stream.Config
	default:
		return nil, errors.New("a krm function needs a package or a file of resources to work on")
	}
	if m.Config != nil {
		stream, err := resource.ReadStream("the config", bytes.NewReader(m.Config))
		if err != nil {
			return nil, err
		} else if len(stream.Resources) != 1 {
			return nil, fmt.Errorf("the config has %d resources, not one", len(stream.Resources))
		}
		list.Config = stream.Resources[0]
	}
	return list, nil
}

func invokeComposition(ctx context.Context, fn function.Composition, m Message) (*Reply, error) {
	request, err := requestOf(m)
	if err != nil {
		return nil, err
	}
	response, err := new(sensitive.Values).RunFunction(ctx, fn, request)
	if err != nil {
		return nil, err
	}
	text, err := protojson.Marshal(response)
	if err == nil {
		text, err = yaml.JSONToYAML(text)
	}
	if err != nil {
		return nil, err
	}
	for _, result := range response.GetResults() {
		if result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return &Reply{Body: text}, fmt.Errorf("the function gave a fatal result: %s", result.GetMessage())
		}
	}
	return &Reply{Body: text}, nil
}

// requestOf returns what Crossplane sends to a pipeline's first step, unless the data is a request itself.
func requestOf(m Message) (*fnv1.RunFunctionRequest, error) {
	if m.Data == nil {
		return nil, errors.New("a composition function needs a file with a composite resource to work on")
	}
	object, err := oneObject("the data", m.Data)
	if err != nil {
		return nil, err
	}
	request := &fnv1.RunFunctionRequest{}
	if object.GetFields()["kind"] != nil {
		request.Observed, request.Desired = &fnv1.State{Composite: &fnv1.Resource{Resource: object}}, &fnv1.State{}
	} else {
		text, err := protojson.Marshal(object)
		if err = errors.Join(err, protojson.Unmarshal(text, request)); err != nil {
			return nil, fmt.Errorf("the data has no kind, and is no RunFunctionRequest: %w", err)
		}
	}
	if m.Config != nil {
		request.Input, err = oneObject("the config", m.Config)
	}
	return request, err
}

func oneObject(name string, data []byte) (*structpb.Struct, error) {
	documents, err := manifest.Parse(name, data)
	if err != nil {
		return nil, err
	} else if len(documents) != 1 {
		return nil, fmt.Errorf("%s has %d objects, not one", name, len(documents))
	}
	return documents[0].Object, nil
}
