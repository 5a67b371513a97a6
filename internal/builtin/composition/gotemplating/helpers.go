package gotemplating

import (
	"encoding/base64"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// functions returns the release's template functions, all but include.
func (t *traits) functions() template.FuncMap {
	functions := maps.Clone(sealedSprig())
	if t.release.AtLeast("v0.5.0") {
		delete(functions, "env")
		delete(functions, "expandenv")
	}
	if !t.release.AtLeast("v0.6.0") {
		delete(functions, "sha512sum")
	}
	for since, added := range map[builtin.Release]template.FuncMap{
		"v0.4.1": {
			"randomChoice":              randomChoice,
			"toYaml":                    toYAML,
			"fromYaml":                  fromYAML,
			"getResourceCondition":      t.resourceConditionFunction(),
			"setResourceNameAnnotation": func(name string) string { return nameAnnotation + ": " + name },
		},
		"v0.5.0":  {"getComposedResource": t.composedResource, "getCompositeResource": compositeResource},
		"v0.11.0": {"getExtraResources": extraResources, "getCredentialData": credentialData},
		"v0.12.0": {"getExtraResourcesFromContext": extraResourcesFromContext},
		"v0.12.2": {"getComposedConnectionDetails": composedConnectionDetails},
	} {
		if t.release.AtLeast(since) {
			maps.Copy(functions, added)
		}
	}
	return functions
}

func randomChoice(choices ...string) (string, error) {
	if len(choices) == 0 {
		return "", errors.New("there is nothing to choose from")
	}
	return choices[rand.IntN(len(choices))], nil //nolint:gosec // Not a secret, here or in the releases.
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

func fromYAML(text string) (any, error) {
	var value any
	err := yaml.Unmarshal([]byte(text), &value)
	return value, err
}

func compositeResource(request map[string]any) map[string]any {
	return copyAt[map[string]any](request, "observed.composite.resource")
}

func (t *traits) composedResource(request map[string]any, name string) map[string]any {
	if !t.dottedNames {
		return copyAt[map[string]any](request, "observed.resources."+name+".resource")
	}
	return copyAt[map[string]any](request, "observed.resources["+name+"].resource")
}

func composedConnectionDetails(request map[string]any, name string) map[string]any {
	return copyAt[map[string]any](request, "observed.resources["+name+"].connectionDetails")
}

func extraResources(request map[string]any, name string) []any {
	if items := copyAt[[]any](request, "requiredResources["+name+"].items"); items != nil {
		return items
	}
	return copyAt[[]any](request, "extraResources["+name+"].items")
}

func extraResourcesFromContext(request map[string]any, name string) []any {
	return copyAt[[]any](request, "context["+xfn.ExtraResourcesKey+"]["+name+"].items")
}

// credentialData finds nothing once a template has set a key of its own on the
// request, because the releases first parse it back into a protobuf message.
func credentialData(request map[string]any, name string) map[string][]byte {
	for key := range request {
		if !isRequestField(key) {
			return nil
		}
	}
	found, _ := dig(request, "credentials", name, "credentialData", "data")
	encoded, ok := found.(map[string]any)
	if !ok {
		return nil
	}
	data := make(map[string][]byte, len(encoded))
	for key, value := range encoded {
		text, _ := value.(string)
		var err error
		if data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil
		}
	}
	return data
}

// copyAt returns a copy of the T at a field path, or nil. Going by a path keeps
// the releases' blind spot: a name made of digits is an index, and finds nothing.
func copyAt[T any](data map[string]any, path string) T {
	var found any
	if keys, ok := fieldpath.Parse(path).Keys(); ok {
		found, _ = dig(data, keys...)
	}
	must(new(limit.Size).Add(reflect.ValueOf(found)))
	out, _ := deepCopy(found).(T)
	return out
}

func dig(data any, keys ...string) (value any, found bool) {
	for _, key := range keys {
		dict, _ := data.(map[string]any)
		if data, found = dict[key]; !found {
			return nil, false
		}
	}
	return data, true
}

func deepCopy(data any) any {
	switch v := data.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[key] = deepCopy(item)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = deepCopy(item)
		}
		return out
	}
	return data
}
