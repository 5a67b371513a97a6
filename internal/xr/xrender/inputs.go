package xrender

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/resource"
)

// fillCluster makes every input an object that a function can require, as in a cluster.
func (w *World) fillCluster(required, credentials []manifest.Document) {
	for _, d := range slices.Concat(w.observed.documents, required, credentials) {
		w.given = append(w.given, d.Object)
	}
	for _, r := range w.roots {
		w.given = append(w.given, r.composite)
	}
	for _, o := range w.given {
		w.cluster.Put(o)
	}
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

func loadSchemas(path string) (schema.OpenAPI, error) {
	all := schema.OpenAPI{}
	if path == "" {
		return all, nil
	}
	files, err := manifest.Files(path, true, ".json")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := resource.ReadText(file)
		if err != nil {
			return nil, err
		}
		if err := manifest.CheckLimits(text); err != nil {
			return nil, resource.AtFile(file, err)
		}
		if err := all.Add([]byte(text)); err != nil {
			return nil, fmt.Errorf("%s is not an OpenAPI v3 document in JSON: %w", file, err)
		}
	}
	return all, nil
}

// ReadObjects reads what stands for the contents of a cluster. It passes over the results and the context that compose may have printed.
func ReadObjects(paths ...string) (all []manifest.Document, err error) {
	for _, path := range paths {
		documents, err := manifest.Read(path, false)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			if id := object.Identify(d.Object); id.Kind == "" {
				return nil, fmt.Errorf("%s: the object has no kind", d.Position())
			} else if id.APIVersion != renderAPIVersion {
				all = append(all, d)
			}
		}
	}
	return all, nil
}

func loadContext(files, values []string) (*structpb.Struct, error) {
	fields := object.Fields{}
	for _, source := range []struct {
		flag  string
		pairs []string
		read  func(string) (string, error)
	}{
		{"--context-files", files, resource.ReadText},
		{"--context-values", values, func(text string) (string, error) { return text, nil }},
	} {
		for _, pair := range source.pairs {
			key, value, err := cutPair(source.flag, pair)
			if err != nil {
				return nil, err
			}
			text, err := source.read(value)
			if err == nil {
				fields[key], err = manifest.ParseValue([]byte(text))
			}
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", source.flag, key, err)
			}
		}
	}
	return &structpb.Struct{Fields: fields}, nil
}
