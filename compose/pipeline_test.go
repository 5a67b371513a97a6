package compose_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
)

const shop = `{apiVersion: example.org/v1, kind: App, metadata: {name: shop, uid: u-1}}`

func parse[M proto.Message](t *testing.T, into M, text string) M {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = protojson.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
	return into
}

func obj(t *testing.T, text string) *structpb.Struct { return parse(t, &structpb.Struct{}, text) }

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// world is each of a pipeline's sources. It finds resources by kind alone.
type world struct {
	observed, required []*structpb.Struct
	secrets            map[string]map[string][]byte
}

func (w world) Observe(context.Context, *structpb.Struct) ([]*structpb.Struct, error) {
	return w.observed, nil
}

func (w world) FindResources(_ context.Context, selector *fnv1.ResourceSelector) (found []*structpb.Struct, _ error) {
	for _, o := range w.required {
		if o.GetFields()["kind"].GetStringValue() == selector.GetKind() {
			found = append(found, o)
		}
	}
	return found, nil
}

func (w world) ReadSecret(_ context.Context, namespace, name string) (map[string][]byte, bool, error) {
	data, found := w.secrets[namespace+"/"+name]
	return data, found, nil
}

// scripted is a step whose function gives its responses in turn, and then the last again.
type scripted struct {
	spec      string
	responses []string
	err       error
	requests  []*fnv1.RunFunctionRequest
}

func run(t *testing.T, w world, steps ...*scripted) (*compose.Outcome, error) {
	t.Helper()
	composition := &crossplane.Composition{}
	var choices []plan.Choice
	for i, s := range steps {
		spec := crossplane.PipelineStep{Step: fmt.Sprint("s", i+1), FunctionRef: crossplane.NameReference{Name: "fn"}}
		if err := yaml.Unmarshal([]byte(s.spec), &spec); err != nil {
			t.Fatal(err)
		}
		fn := function.CompositionFunc(func(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			if s.requests = append(s.requests, req); s.err != nil {
				return nil, s.err
			}
			return parse(t, &fnv1.RunFunctionResponse{}, s.responses[min(len(s.requests), len(s.responses))-1]), nil
		})
		composition.Spec.Pipeline = append(composition.Spec.Pipeline, spec)
		choices = append(choices, plan.Choice{Offer: &executor.Offer{Composition: func(context.Context) (function.Composition, error) { return fn, nil }}})
	}
	pipeline, err := compose.Open(t.Context(), composition, choices)
	if err != nil {
		t.Fatal(err)
	}
	return pipeline.Run(t.Context(), compose.Request{Composite: obj(t, shop), Legacy: true, Observer: w, Resources: w, Secrets: w})
}

func mustRun(t *testing.T, w world, steps ...*scripted) *compose.Outcome {
	t.Helper()
	outcome, err := run(t, w, steps...)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func answers(responses ...string) *scripted { return &scripted{responses: responses} }

func TestEachResponseReplacesTheState(t *testing.T) {
	first := answers(`{meta: {ttl: 90s}, context: {a: 1}, desired: {resources: {a: {resource: {kind: A}}}}}`)
	second := answers(`{meta: {ttl: 30s}, context: {b: 2}, desired: {resources: {b: {resource: {kind: B}}}}}`)
	third := answers(`{meta: {ttl: 0s}, desired: {composite: {resource: {spec: {x: 1}, status: {url: here}}}}}`)
	outcome := mustRun(t, world{}, first, second, third)

	same(t, "first desired state", first.requests[0].GetDesired(), &fnv1.State{})
	same(t, "first context", first.requests[0].GetContext(), &structpb.Struct{})
	same(t, "third context", third.requests[0].GetContext(), obj(t, `b: 2`))
	same(t, "third desired state", third.requests[0].GetDesired(), parse(t, &fnv1.State{}, `resources: {b: {resource: {kind: B}}}`))
	same(t, "outcome", outcome, &compose.Outcome{
		Status: obj(t, `url: here`), TTL: 30 * time.Second, Ready: compose.Condition{Type: "Ready", Status: "True", Reason: "Available"},
		Surprises: []string{"a cluster drops the pipeline's change to the XR's spec.x, since functions can set only its status"},
	})
}

func TestRequirementsSettle(t *testing.T) {
	w := world{required: []*structpb.Struct{obj(t, `{kind: K, metadata: {name: z}}`), obj(t, `{kind: K, metadata: {name: a}}`)}}
	step := answers(`{context: {seen: true}, desired: {resources: {a: {resource: {kind: A}}}}, requirements: {
		resources: {some: {kind: K}, none: {kind: Absent}}, extraResources: {old: {kind: Absent}}, schemas: {s: {kind: K}}}}`)
	step.spec = `requirements: {requiredResources: [{requirementName: declared, kind: Absent}]}`
	mustRun(t, w, step)
	if len(step.requests) != 2 {
		t.Fatalf("%d calls, want 2", len(step.requests))
	}

	first, second := proto.CloneOf(step.requests[0]), proto.CloneOf(step.requests[1])
	same(t, "second meta", second.GetMeta(), first.GetMeta())
	same(t, "capabilities", len(first.GetMeta().GetCapabilities()), 5)
	tag := first.GetMeta().GetTag()
	first.Meta, second.Meta, second.Observed = nil, nil, nil
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(first)
	if err != nil {
		t.Fatal(err)
	}
	same(t, "tag", tag, fmt.Sprintf("%x", sha256.Sum256(encoded)))
	same(t, "second request", second, parse(t, &fnv1.RunFunctionRequest{}, `{context: {seen: true}, desired: {},
		extraResources: {old: {}}, requiredSchemas: {s: {}}, requiredResources: {declared: {}, none: {},
		some: {items: [{resource: {kind: K, metadata: {name: a}}}, {resource: {kind: K, metadata: {name: z}}}]}}}`))
}

func TestNumberOfCalls(t *testing.T) {
	asks := func(count int) (responses []string) {
		for i := range count {
			responses = append(responses, fmt.Sprintf(`requirements: {resources: {r%d: {kind: K}}}`, i))
		}
		return responses
	}
	for name, c := range map[string]struct {
		step  *scripted
		calls int
		fails bool
	}{
		"nothing required":    {answers(`{}`), 1, false},
		"declared already":    {&scripted{spec: `requirements: {requiredResources: [{requirementName: r0, kind: K}]}`, responses: asks(1)}, 1, false},
		"settles at the last": {answers(asks(5)...), 6, false},
		"never settles":       {answers(asks(6)...), 6, true},
		"fatal":               {answers(`{results: [{severity: SEVERITY_FATAL}], requirements: {resources: {r: {kind: K}}}}`), 1, true},
	} {
		if _, err := run(t, world{}, c.step); len(c.step.requests) != c.calls || (err != nil) != c.fails {
			t.Errorf("%s: %d calls and error %v, want %d calls", name, len(c.step.requests), err, c.calls)
		}
	}
}

func TestResultsAndConditionsSurviveAFatalResult(t *testing.T) {
	never := answers(`{}`)
	outcome, err := run(t, world{}, answers(`{desired: {resources: {a: {resource: {kind: A}}}},
		conditions: [{type: Ready, status: STATUS_CONDITION_TRUE}, {type: Mine, reason: Why, target: TARGET_COMPOSITE_AND_CLAIM}],
		results: [{severity: SEVERITY_NORMAL, message: fine, reason: Own, target: TARGET_COMPOSITE_AND_CLAIM}, {message: odd}]}`),
		answers(`results: [{severity: SEVERITY_FATAL, message: stop}, {severity: SEVERITY_WARNING, message: also}]`), never)

	if fatal, ok := errors.AsType[*compose.FatalError](err); !ok || fatal.Message != "stop" || err.Error() != `step "s2" (fn): stop` {
		t.Errorf("error %v", err)
	}
	same(t, "later calls", len(never.requests), 0)
	same(t, "outcome", outcome, &compose.Outcome{
		Conditions: []compose.Condition{{Type: "Mine", Status: "Unknown", Reason: "Why", ForClaim: true}},
		Events: []compose.Event{
			{Reason: "Own", Message: `Pipeline step "s1": fine`, ForClaim: true},
			{Warning: true, Reason: "ComposeResources", Message: `Pipeline step "s1" returned a result of unknown severity (assuming warning): odd`},
			{Warning: true, Reason: "ComposeResources", Message: `Pipeline step "s2": also`},
		},
	})
}

func TestCredentialsNeverReachAMessage(t *testing.T) {
	const secret = "first-line-of-key\nsecond \"quoted\" line"
	w := world{secrets: map[string]map[string][]byte{"ns/api": {"key": []byte(secret)}}}
	for _, leak := range []string{secret, fmt.Sprintf("%q", secret), base64.StdEncoding.EncodeToString([]byte(secret)), strings.ReplaceAll(secret, "\n", "\n  ")} {
		holder := &scripted{
			spec:      `credentials: [{name: api, source: Secret, secretRef: {namespace: ns, name: api}}]`,
			responses: []string{fmt.Sprintf(`results: [{severity: SEVERITY_WARNING, message: %q}]`, leak)},
		}
		later := &scripted{err: errors.New(leak)}
		outcome, err := run(t, w, holder, later)
		same(t, "sent", string(holder.requests[0].GetCredentials()["api"].GetCredentialData().GetData()["key"]), secret)
		same(t, "credentials of a later step", len(later.requests[0].GetCredentials()), 0)
		for _, text := range []string{err.Error(), outcome.Events[0].Message} {
			if !strings.Contains(text, "[redacted]") || strings.Contains(text, "first-line") || strings.Contains(text, "second") {
				t.Errorf("%q shows as %q", leak, text)
			}
		}
	}
}

func TestObservedState(t *testing.T) {
	named := func(name, rest string) *structpb.Struct {
		return obj(t, fmt.Sprintf(`{kind: A, spec: {writeConnectionSecretToRef: {namespace: ns, name: %s}},
			metadata: {name: live-%[1]s, annotations: {crossplane.io/composition-resource-name: %[1]s}, %s}}`, name, rest))
	}
	w := world{
		observed: []*structpb.Struct{named("kept", ""), named("gone", ""), named("foreign", "ownerReferences: [{controller: true, uid: other}]")},
		secrets:  map[string]map[string][]byte{"ns/kept": {"password": []byte("p")}},
	}
	step := answers(`desired: {resources: {kept: {resource: {kind: A, metadata: {name: other, namespace: other}}}}}`)
	outcome := mustRun(t, w, step)

	same(t, "observed", step.requests[0].GetObserved().GetResources(), map[string]*fnv1.Resource{
		"kept": {Resource: w.observed[0], ConnectionDetails: w.secrets["ns/kept"]}, "gone": {Resource: w.observed[1]},
	})
	same(t, "dropped", outcome.Dropped, []compose.Composed{{Name: "gone", Observed: w.observed[1]}})
	same(t, "desired", outcome.Desired[0].Desired, obj(t, `{kind: A, metadata: {name: live-kept,
		annotations: {crossplane.io/composition-resource-name: kept}, labels: {crossplane.io/composite: shop},
		ownerReferences: [{apiVersion: example.org/v1, kind: App, name: shop, uid: u-1, controller: true, blockOwnerDeletion: true}]}}`))
}

func TestComposedMetadata(t *testing.T) {
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("u-1a")))[:12]
	for resource, want := range map[string]string{
		`{kind: A}`:                              `name: shop-` + hash,
		`{kind: A, metadata: {generateName: p}}`: `name: p-` + hash,
		`{kind: A, metadata: {generateName: ` + strings.Repeat("p", 70) + `}}`:            `name: ` + strings.Repeat("p", 50) + "-" + hash,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a:b"}}`: `name: a:b`,
		`{kind: A, metadata: {labels: {a: null}}}`:                                        `a: ""`,
		`{kind: A, metadata: {labels: {a: 1, b: lost}}}`:                                  "labels:\n    crossplane.io/composite: shop\n  name",
		`{kind: A, metadata: {name: "a:b"}}`:                                              `"a:b" is not a valid name`,
		`{kind: A, metadata: {name: a..b}}`:                                               `"a..b" is not a valid name`,
		`{kind: A, metadata: {ownerReferences: [{controller: true, kind: B, name: b}]}}`:  `already controlled by B b`,
		`{kind: A, metadata: {ownerReferences: [{kind: B, name: b, other: 1}]}}`:          "name: b\n    uid: \"\"\n  - apiVersion",
		`{metadata: {name: a}}`:                                                           `needs a kind`,
	} {
		outcome, err := run(t, world{}, answers(`desired: {resources: {a: {resource: `+resource+`}}}`))
		got := []byte(fmt.Sprint(err))
		if err == nil {
			got, _ = yaml.Marshal(outcome.Desired[0].Desired.AsMap())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s gives\n%s\nwant %s", resource, got, want)
		}
	}
}

func TestReadiness(t *testing.T) {
	const unready = `{resource: {kind: A}}`
	for desired, want := range map[string]string{
		`resources: {a: {resource: {kind: A}, ready: READY_TRUE}}`:  "True ",
		`resources: {b: U, a: U}`:                                   "False Unready resources: a, b",
		`resources: {a: U, b: U, c: U}`:                             "False Unready resources: a, b, and c",
		`resources: {a: U, b: U, c: U, d: U, e: U}`:                 "False Unready resources: a, b, c, and 2 more",
		`resources: {a: U}, composite: {ready: READY_TRUE}`:         "True ",
		`resources: {a: U}, composite: {ready: READY_FALSE}`:        "False ",
		`resources: {a: {resource: {kind: A}, ready: READY_FALSE}}`: "False Unready resources: a",
	} {
		ready := mustRun(t, world{}, answers("desired: {"+strings.ReplaceAll(desired, ": U", ": "+unready)+"}")).Ready
		same(t, desired, ready.Status+" "+ready.Message, want)
	}
}
