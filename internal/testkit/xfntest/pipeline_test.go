package xfntest_test

import (
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/autoready"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/environmentconfigs"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/extraresources"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/gotemplating"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/patchandtransform"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const (
	observed = `
observed:
  composite:
    resource:
      apiVersion: lab.example.org/v1
      kind: App
      metadata: {name: shop, namespace: team-a, uid: 87fc315d, resourceVersion: '999', labels: {crossplane.io/composite: shop}}
      spec: {size: small, replicas: 2, db: {engine: postgres}, ports: [{port: 80, protocol: TCP}], crossplane: {compositionRef: {name: app}}}
      status: {conditions: [{type: Responsive, status: 'True', reason: WatchCircuitClosed, lastTransitionTime: '2024-01-01T00:00:00Z'}]}`

	environmentInput = `
spec:
  defaultData: {domain: invalid, tier: bronze}
  environmentConfigs:
  - ref: {name: base}
  - {type: Selector, selector: {matchLabels: [{key: size, valueFromFieldPath: spec.size}]}}`
	environmentAnswers = `
requiredResources:
  environment-config-0: {items: [{resource: {metadata: {name: base}, data: {domain: example.org, region: eu-west-1}}}]}
  environment-config-1: {items: [{resource: {metadata: {name: small}, data: {tier: silver}}}]}`

	extraInput = `
spec:
  extraResources:
  - {apiVersion: v1, kind: ConfigMap, into: teams, type: Selector, selector: {minMatch: 1, matchLabels: [{key: role, type: Value, value: team}]}}`
	extraAnswers = `
requiredResources:
  teams: {items: [{resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: team, namespace: team-a, labels: {role: team}}, data: {owner: ana}}}]}`

	templateInput = `
source: Inline
inline:
  template: |
    {{ $xr := .observed.composite.resource }}{{ $env := index .context "apiextensions.crossplane.io/environment" }}{{ $db := getComposedResource . "db" }}
    ---
    apiVersion: lab.example.org/v1
    kind: Database
    metadata:
      annotations:
        gotemplating.fn.crossplane.io/composition-resource-name: db
    spec:
      engine: {{ $xr.spec.db.engine }}
      tier: {{ $env.tier }}
      owner: {{ (index .context "apiextensions.crossplane.io/extra-resources" "teams" 0).data.owner }}
    ---
    apiVersion: lab.example.org/v1
    kind: App
    status:
      url: https://{{ $xr.metadata.name }}.{{ $env.domain }}
    ---
    apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
    kind: ClaimConditions
    conditions:
    - {type: DatabaseSeen, status: "{{ if $db }}True{{ else }}False{{ end }}", reason: Checked, target: Composite}`

	patchInput = `
resources:
- name: db
  patches:
  - {type: FromEnvironmentFieldPath, fromFieldPath: region, toFieldPath: spec.region}
  - {type: ToCompositeFieldPath, fromFieldPath: status.host, toFieldPath: status.dbHost}`

	wantDesired = `
desired:
  composite: {resource: {apiVersion: lab.example.org/v1, kind: App, status: {url: 'https://shop.example.org'}}}
  resources:
    db:
      resource:
        apiVersion: lab.example.org/v1
        kind: Database
        metadata: {annotations: {}}
        spec: {engine: postgres, tier: silver, owner: ana, region: eu-west-1}`
)

type step struct {
	function.Composition
	input   *structpb.Struct
	answers map[string]*fnv1.Resources
}

// fiveSteps is a pipeline of the newest release of every composition builtin.
func fiveSteps(t testing.TB) []step {
	newest := func(d builtin.Definition, input, answers string) step {
		req := xfntest.Request(t, input, answers)
		return step{d.Composition(d.Releases[len(d.Releases)-1]), req.GetInput(), req.GetRequiredResources()}
	}
	return []step{
		newest(environmentconfigs.Definition, environmentInput, environmentAnswers),
		newest(extraresources.Definition, extraInput, extraAnswers),
		newest(gotemplating.Definition, templateInput, ""),
		newest(patchandtransform.Definition, patchInput, ""),
		newest(autoready.Definition, "", ""),
	}
}

// compose calls each step, and again with its answers if it asks for any.
func compose(t testing.TB, steps []step, state *fnv1.State) *fnv1.State {
	var rsp *fnv1.RunFunctionResponse
	for _, s := range steps {
		req := &fnv1.RunFunctionRequest{Observed: state, Desired: rsp.GetDesired(), Context: rsp.GetContext(), Input: s.input}
		var err error
		if rsp, err = s.RunFunction(t.Context(), req); rsp.GetRequirements() != nil {
			req.RequiredResources, req.ExtraResources = s.answers, s.answers //nolint:staticcheck // extra-resources asks by it.
			rsp, err = s.RunFunction(t.Context(), req)
		}
		if err != nil || len(rsp.GetResults()) > 0 {
			t.Fatal(err, rsp.GetResults())
		}
	}
	return rsp.GetDesired()
}

func TestFiveBuiltinsWorkTogether(t *testing.T) {
	got := compose(t, fiveSteps(t), xfntest.Request(t, "", observed).GetObserved())
	if want := xfntest.Request(t, "", wantDesired).GetDesired(); !proto.Equal(got, want) {
		t.Errorf("desired state is %v, want %v", got, want)
	}
}

// BenchmarkFiveBuiltins takes one composite through the pipeline: in a batch,
// where the inputs are compiled already, and alone, where they are not.
func BenchmarkFiveBuiltins(b *testing.B) {
	state := xfntest.Request(b, "", observed).GetObserved()
	b.Run("batch", func(b *testing.B) {
		steps := fiveSteps(b)
		b.ReportAllocs()
		for b.Loop() {
			compose(b, steps, state)
		}
	})
	b.Run("alone", func(b *testing.B) {
		for b.Loop() {
			compose(b, fiveSteps(b), state)
		}
	})
}
