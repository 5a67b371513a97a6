package grants

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

type groupKind struct{ group, kind string }

// files is what the given paths hold.
type files struct {
	definitions  []*crossplane.Definition
	compositions []*crossplane.Composition
	hasFunctions bool
	// others may be XRs, and required are those of them that are not.
	others, required []manifest.Document
	plurals          map[groupKind]string
	// sources has the source of each ClusterProviderConfig's credentials.
	sources map[string]string
}

func readFiles(path string, more []string) (*files, error) {
	f := &files{plurals: map[groupKind]string{}, sources: map[string]string{}}
	for i, path := range append([]string{path}, more...) {
		documents, err := manifest.Read(path, true)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			if err := f.add(d, i == 0); err != nil {
				return nil, err
			}
		}
	}
	if len(f.definitions) == 0 {
		return nil, fmt.Errorf("%s holds no %s", path, crossplane.DefinitionKind)
	}
	f.required = slices.DeleteFunc(slices.Clone(f.others), func(other manifest.Document) bool {
		return slices.ContainsFunc(f.definitions, func(d *crossplane.Definition) bool { return defines(d, object.Identify(other.Object)) })
	})
	return f, nil
}

// add takes definitions, Compositions and Functions as its subject only from the main path.
func (f *files) add(d manifest.Document, main bool) error {
	id := object.Identify(d.Object)
	known := slices.Contains([]string{crossplane.OwnGroup, crossplane.APIExtensionsGroup, crossplane.PackageGroup, "apiextensions.k8s.io"}, id.Group())
	switch {
	case known && (id.Kind == crossplane.DefinitionKind || id.Kind == "CustomResourceDefinition"):
		spec := object.Child(d.Object, "spec")
		kind, plural := groupKind{object.Text(spec, "group"), object.Text(spec, "names", "kind")}, object.Text(spec, "names", "plural")
		if kind.group == "" || kind.kind == "" || plural == "" {
			return fmt.Errorf("%s: the %s needs spec.group, spec.names.kind and spec.names.plural", d.Position(), id.Kind)
		}
		f.plurals[kind] = plural
		if main && id.Kind == crossplane.DefinitionKind {
			f.definitions = append(f.definitions, &crossplane.Definition{})
			return d.Decode(f.definitions[len(f.definitions)-1])
		}
	case known && id.Kind == crossplane.CompositionKind && main:
		f.compositions = append(f.compositions, &crossplane.Composition{})
		return d.Decode(f.compositions[len(f.compositions)-1])
	case known && id.Kind == crossplane.FunctionKind:
		f.hasFunctions = f.hasFunctions || main
	case known && id.Kind == clusterConfigKind:
		f.sources[id.Name] = object.Text(d.Object, "spec", "credentials", "source")
	case id.Name != "" && object.HasKind(d.Object):
		f.others = append(f.others, d)
	}
	return nil
}

// madeUp returns an XR that has only what its schema requires.
func madeUp(d *crossplane.Definition, c *crossplane.Composition) manifest.Document {
	metadata := map[string]any{"name": "example"}
	if d.Scope() == crossplane.ScopeNamespaced {
		metadata["namespace"] = "default"
	}
	composite := map[string]any{"apiVersion": c.Spec.CompositeTypeRef.APIVersion, "kind": d.Spec.Names.Kind, "metadata": metadata}
	for _, version := range d.Spec.Versions {
		properties, _ := version.Schema.OpenAPIV3Schema["properties"].(map[string]any)
		if spec, ok := properties["spec"].(map[string]any); ok && version.Referenceable {
			composite["spec"] = least(spec)
		}
	}
	// Both take whatever was decoded from YAML.
	tree, _ := yamltree.FromValue(composite)
	value, _ := object.FromGo(composite)
	return manifest.Document{File: "the made-up XR", Tree: tree, Object: value.GetStructValue()}
}

// least returns a small value of a schema.
func least(schema map[string]any) any {
	if schema["default"] != nil {
		return schema["default"]
	}
	if choices, _ := schema["enum"].([]any); len(choices) > 0 {
		return choices[0]
	}
	switch schema["type"] {
	case "string":
		return "example"
	case "boolean":
		return true
	case "integer", "number":
		if schema["minimum"] != nil {
			return schema["minimum"]
		}
		return 1
	case "array":
		items, _ := schema["items"].(map[string]any)
		return []any{least(items)}
	}
	fields := map[string]any{}
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	for _, name := range required {
		property, _ := properties[fmt.Sprint(name)].(map[string]any)
		fields[fmt.Sprint(name)] = least(property)
	}
	return fields
}

// kindsNamedIn returns the kinds that a Composition's inputs spell out, in data, YAML or KCL.
func kindsNamedIn(c *crossplane.Composition) []string {
	pattern := regexp.MustCompile(`\bkind"?\s*[:=]\s*["']?([A-Z]\w*)`)
	kinds := map[string]bool{}
	for _, step := range c.Spec.Pipeline {
		input, _ := object.FromGo(step.Input) // It was decoded from YAML.
		eachText(structpb.NewStructValue(object.With(input.GetStructValue(), "kind", nil)), "", func(key, text string) {
			if key == "kind" {
				kinds[text] = true
			}
			for _, match := range pattern.FindAllStringSubmatch(text, -1) {
				kinds[match[1]] = true
			}
		})
	}
	// These are a function's own, and reach no cluster.
	for _, kind := range []string{"ClaimConditions", "CompositeConnectionDetails", "Conditions", "Context", "Events", "ExtraResources", "RequiredResources", crossplane.EnvironmentKind} {
		delete(kinds, kind)
	}
	return slices.Sorted(maps.Keys(kinds))
}

func eachText(value *structpb.Value, key string, visit func(key, text string)) {
	if text, ok := object.AsString(value); ok {
		visit(key, text)
	}
	for key, field := range value.GetStructValue().GetFields() {
		eachText(field, key, visit)
	}
	for _, item := range value.GetListValue().GetValues() {
		eachText(item, key, visit)
	}
}
