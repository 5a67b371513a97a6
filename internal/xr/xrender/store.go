package xrender

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// store stands in for the API server. As in a cluster, a function can require
// any object: a composite, an observed resource or a Secret too.
type store struct {
	objects map[object.Identity]*structpb.Struct
	byType  map[crossplane.TypeReference][]*structpb.Struct
}

func (w *World) loadStore(sources Sources) error {
	required, err := readObjects(sources.Required)
	if err != nil {
		return err
	}
	credentials, err := readCredentials(sources.Credentials)
	if err != nil {
		return err
	}
	s := &store{objects: map[object.Identity]*structpb.Struct{}, byType: map[crossplane.TypeReference][]*structpb.Struct{}}
	for _, d := range slices.Concat(w.observed.documents, required, credentials) {
		s.objects[object.Identify(d.Object)] = withStringData(d.Object)
	}
	for _, r := range w.roots {
		s.objects[object.Identify(r.composite)] = r.composite
	}
	for id, o := range s.objects {
		key := crossplane.TypeReference{APIVersion: id.APIVersion, Kind: id.Kind}
		s.byType[key] = append(s.byType[key], o)
	}
	w.store = s
	return nil
}

func readCredentials(paths []string) (secrets []manifest.Document, err error) {
	for _, path := range paths {
		documents, err := manifest.Read(path, false)
		if fault, ok := errors.AsType[*manifest.SyntaxError](err); ok {
			fault.Message = "invalid YAML (the detail is withheld, because the file holds credentials)"
		}
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			if object.Identify(d.Object).Kind == "" {
				d.Object = object.Overlay(d.Object, object.Strings("apiVersion", "v1", "kind", "Secret"))
			}
			secrets = append(secrets, d)
		}
	}
	return secrets, nil
}

// withStringData moves a Secret's stringData into its data, as the API server
// does. A value that is no string is left for ReadSecret to refuse.
func withStringData(o *structpb.Struct) *structpb.Struct {
	if id := object.Identify(o); id.APIVersion != "v1" || id.Kind != "Secret" || object.Child(o, "stringData") == nil {
		return o
	}
	data := object.Overlay(object.Child(o, "data"), nil)
	for key, value := range object.Child(o, "stringData").GetFields() {
		if text, ok := object.AsString(value); ok {
			value = structpb.NewStringValue(base64.StdEncoding.EncodeToString([]byte(text)))
		}
		data.Fields[key] = value
	}
	return object.With(object.With(o, "stringData", nil), "data", structpb.NewStructValue(data))
}

// FindResources selects by name, by labels, or everything of a kind. Functions
// ask for Crossplane's EnvironmentConfigs, for which fnpipe's own stand in.
func (s *store) FindResources(_ context.Context, selector *fnv1.ResourceSelector) (found []*structpb.Struct, err error) {
	if compose.SelectsEnvironment(selector) {
		if found = s.find(crossplane.OwnAPIVersion, selector); len(found) > 0 {
			return found, nil
		}
	}
	return s.find(selector.GetApiVersion(), selector), nil
}

func (s *store) find(apiVersion string, selector *fnv1.ResourceSelector) (found []*structpb.Struct) {
	kind, namespace := selector.GetKind(), selector.GetNamespace()
	if match, ok := selector.GetMatch().(*fnv1.ResourceSelector_MatchName); ok {
		if o := s.objects[object.Identity{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: match.MatchName}]; o != nil {
			found = append(found, o)
		}
		return found
	}
	for _, o := range s.byType[crossplane.TypeReference{APIVersion: apiVersion, Kind: kind}] {
		if (namespace == "" || namespace == object.Text(o, "metadata", "namespace")) && hasLabels(o, selector.GetMatchLabels().GetLabels()) {
			found = append(found, o)
		}
	}
	return found
}

func hasLabels(o *structpb.Struct, labels map[string]string) bool {
	own := object.Child(o, "metadata", "labels").GetFields()
	for key, want := range labels {
		if got, ok := object.AsString(own[key]); !ok || got != want {
			return false
		}
	}
	return true
}

// ReadSecret decodes a Secret's data. Its errors name a key and never a value.
func (s *store) ReadSecret(_ context.Context, namespace, name string) (map[string][]byte, bool, error) {
	id := object.Identity{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name}
	secret, found := s.objects[id]
	data := map[string][]byte{}
	for key, value := range object.Child(secret, "data").GetFields() {
		text, ok := object.AsString(value)
		if !ok && !object.IsNull(value) {
			return nil, false, fmt.Errorf("the key %q of %s is %s; put it in quotes", key, id, object.TypeOf(value))
		}
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, false, fmt.Errorf("the key %q of %s is not base64; put plain text under stringData", key, id)
		}
		data[key] = decoded
	}
	return data, found, nil
}
