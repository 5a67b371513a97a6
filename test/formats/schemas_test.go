package formats

import (
	"encoding/json"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/app/testrun"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/resource/yamltree"
	"github.com/fnpipe/fnpipe/schemas"
)

// published has, for each schema, its Go type, a sample, and values that must not replace those of the sample.
var published = map[string]struct {
	of     any
	sample string
	faults []string
}{
	"kptfile": {kpt.Kptfile{}, "Kptfile", []string{
		`pipeline: {mutators: [{function: a, image: b}]}`, `pipeline: {mutators: [{function: a/b}]}`, `pipeline: {mutators: [{name: a}]}`,
		`pipeline: {validators: [{function: a, configPath: b, configMap: {}}]}`, `pipeline: {mutators: [{function: a, timeout: soon}]}`,
		`pipeline: {mutators: [{function: a, selectors: [{group: apps}]}]}`,
	}},
	"func": {funcyaml.File{}, "func.yaml", []string{
		`name: Orders`, `invoke: grpc`, `run: {volumes: [{path: /a}]}`, `run: {volumes: [{path: /a, secret: b, configMap: c}]}`,
		`run: {envs: [{name: 1a}]}`, `run: {startTimeout: soon}`, `deploy: {options: {scale: {min: -1}}}`, `build: {pvcSize: big}`,
	}},
	"lock":     {v1alpha1.Lock{}, "fnpipe.lock", []string{`functions: [{version: v1.0.0}]`, `apiVersion: fnpipe.dev/v9`}},
	"mocks":    {mock.File{}, "mocks.yaml", []string{`resources: [{ready: false}]`, `resources: [{match: {}}]`, `resources: [{match: {kind: A}, delay: 51}]`}},
	"settings": {v1alpha1.Settings{}, "settings.yaml", []string{`prefer: oldest`}},
	"trust":    {v1alpha1.TrustPolicy{}, "trust.yaml", []string{`rules: [{source: a}]`, `rules: [{source: a, keyless: {issuer: b}}]`}},
	"test":     {testrun.Test{}, "test.yaml", []string{`expect: {resource: []}`, `expect: {absent: [{}]}`, `expect: {resources: [{spec: {}}]}`, `changes: [{xr: a}]`}},
	"functionconfig": {cluster.FunctionConfig{}, "cluster/functionconfig.yaml", []string{
		`spec: {image: a}`, `spec: {image: a, goExecutor: {tags: []}}`, `spec: {image: a, podExecutor: {minWarm: -1}}`,
	}},
}

func TestSchemas(t *testing.T) {
	names, err := fs.Glob(schemas.Files, "*")
	must(t, err)
	if len(names) != len(published) {
		t.Errorf("there are the schemas %q, but %d are tested", names, len(published))
	}
	for name, c := range published {
		t.Run(name, func(t *testing.T) {
			text, err := schemas.Files.ReadFile(name + ".schema.json")
			must(t, err)
			var root jsonschema.Schema
			must(t, json.Unmarshal(text, &root))
			compareFields(t, name, &root, root.Defs, reflect.TypeOf(c.of))

			resolved, err := root.Resolve(nil)
			must(t, err)
			must(t, resolved.Validate(parse(t, c.sample).Value()))
			for _, fault := range append(c.faults, "unknown: field") {
				sample := parse(t, c.sample).Value().(map[string]any)
				replacement, err := yamltree.ParseValue(fault)
				must(t, err)
				maps.Copy(sample, replacement.Value().(map[string]any))
				if resolved.Validate(sample) == nil {
					t.Errorf("the schema accepts %s", fault)
				}
			}
		})
	}
}

// compareFields demands that each object whose properties a schema lists has just those in Go.
func compareFields(t *testing.T, path string, s *jsonschema.Schema, definitions map[string]*jsonschema.Schema, of reflect.Type) {
	t.Helper()
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		s = definitions[name]
	}
	switch {
	case of.Kind() == reflect.Pointer:
		compareFields(t, path, s, definitions, of.Elem())
	case s.Items != nil:
		compareFields(t, path+"[]", s.Items, definitions, of.Elem())
	case s.Properties != nil && of.Kind() == reflect.Struct:
		fields := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(of) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			// Fields are promoted from an embedded struct only if that has no name.
			if name != "" && (len(field.Index) == 1 || strings.Split(of.Field(field.Index[0]).Tag.Get("json"), ",")[0] == "") {
				fields[name] = field.Type
			}
		}
		if inGo, inSchema := slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(inGo, inSchema) {
			t.Fatalf("%s has the fields %q in Go, and %q in its schema", path, inGo, inSchema)
		}
		for name, property := range s.Properties {
			compareFields(t, path+"."+name, property, definitions, fields[name])
		}
	}
}
