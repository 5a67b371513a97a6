package compose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

func stepsOf(t *testing.T, spec, fn string) ([]plan.Step, error) {
	return compose.Steps(decode[crossplane.Composition](t, "spec: "+spec), func(name string) (crossplane.Function, error) {
		resolved := decode[crossplane.Function](t, fn)
		resolved.Metadata.Name = name
		return *resolved, nil
	})
}

func TestFunctionReferences(t *testing.T) {
	for fn, want := range map[string]string{
		`{}`: "fn",
		`spec: {package: crossplane-contrib/function-x:v1}`:                                                "xpkg.crossplane.io/crossplane-contrib/function-x:v1",
		`spec: {package: "localhost:5000/x"}`:                                                              "localhost:5000/x:latest",
		`{spec: {package: "set-labels:v0.2"}, metadata: {annotations: {fnpipe.dev/protocol: krm}}}`:        function.KRMCatalog + "/set-labels:v0.2",
		`{spec: {package: a/b}, metadata: {annotations: {render.crossplane.io/runtime: Development}}}`:     "fn at localhost:9443",
		`{spec: {package: a/b}, metadata: {annotations: {fnpipe.dev/exec: ./fn -v}}}`:                      "./fn -v",
		`metadata: {annotations: {render.crossplane.io/runtime-docker-image: "example.org/instead:v2.0"}}`: "example.org/instead:v2.0",
	} {
		steps, err := stepsOf(t, `{pipeline: [{step: s, functionRef: {name: fn}}]}`, fn)
		if err != nil {
			t.Fatal(err)
		}
		same(t, fn, steps[0].Function.String(), want)
	}
}

func TestStepFieldsOverrideAnnotations(t *testing.T) {
	steps, err := stepsOf(t, `{pipeline: [{step: a, functionRef: {name: fn}},
		{step: b, functionRef: {name: fn}, resources: {memory: 2Gi, cpu: "2"}, timeout: 9s, prefer: fastest}]}`,
		`metadata: {annotations: {fnpipe.dev/memory: 1Gi, fnpipe.dev/cpu: 500m, fnpipe.dev/timeout: 3s, fnpipe.dev/prefer: newest}}`)
	if err != nil {
		t.Fatal(err)
	}
	same(t, "limits", []any{steps[0].Limits, steps[0].Prefer, steps[1].Limits, steps[1].Prefer}, []any{
		function.Limits{Memory: 1 << 30, MilliCPU: 500, Timeout: 3 * time.Second}, plan.Newest,
		function.Limits{Memory: 2 << 30, MilliCPU: 2000, Timeout: 9 * time.Second}, plan.Fastest,
	})
}

func TestInvalidCompositions(t *testing.T) {
	for spec, want := range map[string]string{
		`{mode: Resources}`:       "convert",
		`{resources: [{}]}`:       "convert",
		`{mode: pipeline}`:        "the only one is Pipeline",
		`{}`:                      "needs 1 to 99",
		`{pipeline: [{step: a}]}`: "needs a functionRef.name",
		`{pipeline: [{step: a, functionRef: {name: f}, timeout: soon}]}`:                         "not a duration",
		`{pipeline: [{step: a, functionRef: {name: f}, credentials: [{name: c, source: Env}]}]}`: "source: Secret",
	} {
		if _, err := stepsOf(t, spec, `{}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", spec, err, want)
		}
	}
}

func TestSelect(t *testing.T) {
	var compositions []*crossplane.Composition
	for _, c := range [][2]string{{"gcp", "App"}, {"aws", "App"}, {"other", "Other"}} {
		compositions = append(compositions, decode[crossplane.Composition](t, fmt.Sprintf(
			`{metadata: {name: %s, labels: {cloud: %[1]s}}, spec: {compositeTypeRef: {apiVersion: example.org/v1, kind: %s}}}`, c[0], c[1])))
	}
	for _, c := range []struct{ spec, definition, want string }{
		{`{}`, "", "aws gcp"},
		{`{compositionRef: {name: gcp}}`, "", "gcp"},
		{`{crossplane: {compositionRef: {name: gcp}, compositionSelector: {matchLabels: {cloud: aws}}}}`, "", "gcp"},
		{`{compositionRef: {name: gcp}}`, `{scope: Cluster}`, "aws gcp"},
		{`{compositionRef: {name: gcp}}`, `{scope: LegacyCluster, defaultCompositionRef: {name: aws}}`, "gcp"},
		{`{crossplane: {compositionRef: {name: gcp}}}`, `{enforcedCompositionRef: {name: aws}}`, "aws"},
		{`{}`, `{defaultCompositionRef: {name: gcp}}`, "gcp"},
		{`{crossplane: {compositionSelector: {matchLabels: {cloud: aws}}}}`, `{defaultCompositionRef: {name: gcp}}`, "aws"},
		{`{compositionRef: {name: other}}`, "", `no Composition for App is named "other"`},
		{`{compositionSelector: {matchLabels: {cloud: none}}}`, "", "no Composition for App has the labels cloud=none"},
	} {
		var definition *crossplane.Definition
		if c.definition != "" {
			definition = decode[crossplane.Definition](t, "spec: "+c.definition)
		}
		matches, err := compose.Select(obj(t, `{apiVersion: example.org/v1, kind: App, spec: `+c.spec+`}`), definition, compositions)
		var got []string
		for _, match := range matches {
			got = append(got, match.Metadata.Name)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		same(t, c.spec+" under "+c.definition, strings.Join(got, " "), c.want)
	}
}
