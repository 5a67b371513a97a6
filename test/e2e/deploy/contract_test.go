//go:build e2e

package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/knative"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/raw"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/runner"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const secretAndConfigMap = `
{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: hunter2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {COLOUR: green}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}}
`

// subject is a deployer, with a place and a name for one function.
type subject struct {
	space
	deploy.Deployer
	// object is the function's main one, as kubectl names it.
	fn, object string
	// runs is false if no pod can start, and serves is false if the function takes no HTTP.
	runs, serves bool
}

func (s subject) ref() deploy.Ref { return deploy.Ref{Namespace: s.name, Name: s.fn} }

func (s subject) with(fields string) deploy.Function {
	f := s.function(s.fn, fields)
	if !s.serves {
		image := e2e.Must(shared.Push(run+"/"+s.fn+":latest", testfn, "krm"))(s)
		f.Spec.Invoke, f.Image = funcyaml.KRM, strings.Replace(image, ":latest", "", 1)
	}
	return f
}

func (s subject) deploy(f deploy.Function) (deploy.Result, error) {
	ctx, cancel := context.WithTimeoutCause(s.Context(), e2e.Patience, errors.New("out of patience"))
	defer cancel()
	return s.Deploy(ctx, deploy.Request{Function: f})
}

// wantStuck demands a failure for this cause, and not for want of time.
func (s subject) wantStuck(f deploy.Function, cause ...string) {
	s.Helper()
	_, err := s.deploy(f)
	e2e.WantText(s, err, cause...)
	if strings.Contains(fmt.Sprint(err), "out of patience") {
		s.Errorf("it waited to the end: %v", err)
	}
}

func (s subject) exists() bool { return s.kubectl("get", s.object, "--ignore-not-found") != "" }

func objectOf(t testing.TB, manifest deploy.Manifest) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	e2e.Check(t, object.UnmarshalJSON(e2e.Must(json.Marshal(manifest))(t)))
	return object
}

func TestContract(t *testing.T) {
	t.Parallel()
	e2e.Check(t, installKnative())
	space{t, shared.Functions}.create(secretAndConfigMap)
	for kind, deployer := range map[string]deploy.Deployer{"deployment": raw.Deployer{}, "ksvc": knative.Deployer{}, "functionconfigs.fnpipe.dev": runner.Deployer{}} {
		serves, runs := kind != "functionconfigs.fnpipe.dev", kind != "ksvc" || *serving
		for _, c := range []struct {
			name    string
			applies bool
			test    func(subject)
		}{
			{"a whole life", true, aWholeLife},
			{"spares what is not ours", true, sparesOthers},
			{"names what is missing", true, namesWhatIsMissing},
			{"reports a pull error", runs, reportsAPullError},
			{"reports a crash", runs && serves, reportsACrash},
			{"mounts volumes and follows logs", runs && serves, mountsAndLogs},
			{"applies and prunes Triggers", serves, keepsTriggers},
		} {
			if !c.applies {
				continue
			}
			t.Run(deployer.Name()+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				s := subject{space: space{t, shared.Functions}, Deployer: deployer, fn: unique("fn"), runs: runs, serves: serves}
				if s.object = kind + "/" + s.fn; serves {
					s.space = newSpace(t)
					s.create(secretAndConfigMap)
				}
				c.test(s)
			})
		}
	}
}

func aWholeLife(s subject) {
	const text = `$(HOME) $$(HOME) $$ ${X} "q" #: - [`
	f := s.with(fmt.Sprintf(`
run:
  envs:
  - {name: HOME, value: /home}
  - {name: TEXT, value: %q}
  - {name: NUMBER, value: "010"}
  - {name: EMPTY, value: ""}
  - {name: LOCAL, value: "{{ env:REGISTRY }}"}
  - {name: TOKEN, value: "{{ secret:api:token }}"}
  - {value: "{{ configMap:settings }}"}
deploy:
  labels: [{key: team, value: shop}]
  annotations: {example.org/note: hello}
  serviceAccountName: worker
  options: {resources: {requests: {cpu: "0.01"}, limits: {memory: 100Mi}}}
`, text))
	for _, manifest := range e2e.Must(s.Manifests(f))(s) {
		e2e.Check(s, shared.Create(s.Context(), objectOf(s, manifest), client.DryRunAll, client.FieldValidation("Strict")))
	}

	result := e2e.Must(s.deploy(f))(s)
	if !result.Changed || !result.Ready || result.Image != f.Image || result.Deployer != s.Name() || result.Ref() != s.ref() {
		s.Errorf("the result is %+v", result)
	}
	e2e.WantText(s, s.field(s.object, "{.metadata.labels}{.metadata.annotations}"), `"function.knative.dev/name":"`+s.fn, `"function.knative.dev/runtime":"go"`,
		`"boson.dev/function":"true"`, `"function.knative.dev/deployer":"`+result.Deployer, `"team":"shop"`, `"example.org/note":"hello"`)
	e2e.WantText(s, s.field(s.object, "{.spec}"), `"serviceAccountName":"worker"`, `"memory":"100Mi"`)
	if s.runs {
		given := s.call(s.fn)
		for name, want := range map[string]string{"TEXT": text, "NUMBER": "010", "LOCAL": shared.Registry, "TOKEN": "hunter2", "COLOUR": "green"} {
			wantEqual(s, name, given[name], want)
		}
	}

	// A controller may write the status meanwhile, so this looks at all else.
	const written = `{.metadata.generation} {.metadata.labels} {.metadata.managedFields[?(@.manager=="fnpipe")].time}`
	before := s.field(s.object, written)
	wantEqual(s, "changed by the same again", e2e.Must(s.deploy(f))(s).Changed, false)
	wantEqual(s, "after the same again", s.field(s.object, written), before)

	listed := e2e.Must(s.List(s.Context(), deploy.Ref{Name: s.fn}))(s)
	if len(listed) != 1 || listed[0].Ref() != s.ref() || !listed[0].Ready || listed[0].Runtime != "go" || listed[0].Kind != f.Spec.Kind() {
		s.Errorf("listed %+v", listed)
	}

	bare := s.with("{}")
	wantEqual(s, "changed by less", e2e.Must(s.deploy(bare))(s).Changed, true)
	left := s.field(s.object, "{.metadata.labels}{.metadata.annotations}{.spec}")
	for _, gone := range []string{"TOKEN", "settings", "team", "example.org/note", "worker", "100Mi"} {
		if strings.Contains(left, gone) {
			s.Errorf("%s has stayed in %s", gone, left)
		}
	}
	if s.runs {
		wantEqual(s, "TOKEN after its removal", s.call(s.fn)["TOKEN"], "")
	}

	e2e.Check(s, s.Delete(s.Context(), s.ref()))
	wantEqual(s, "exists after Delete", s.exists(), false)
	wantEqual(s, "Service", s.kubectl("get", "service", s.fn, "--ignore-not-found"), "")
	_, locateErr := s.Locate(s.Context(), s.ref())
	for _, err := range []error{s.Delete(s.Context(), s.ref()), s.Logs(s.Context(), s.ref(), deploy.LogOptions{}, io.Discard), locateErr} {
		if !errors.Is(err, deploy.ErrNotFound) {
			s.Errorf("after Delete: %v", err)
		}
	}
}

func sparesOthers(s subject) {
	f := s.with("{}")
	stranger := e2e.Must(s.Manifests(f))(s)[0]
	stranger["metadata"] = map[string]any{"name": s.fn, "namespace": s.name}
	e2e.Check(s, shared.Create(s.Context(), objectOf(s, stranger)))
	const identity = "{.metadata.uid} {.metadata.generation} {.metadata.labels}"
	before := s.field(s.object, identity)

	if result, err := s.deploy(f); !errors.Is(err, deploy.ErrNotOurs) || result.Name != "" {
		s.Errorf("Deploy gave %+v and %v", result, err)
	}
	if err := s.Delete(s.Context(), s.ref()); !errors.Is(err, deploy.ErrNotFound) {
		s.Errorf("Delete gave %v", err)
	}
	wantEqual(s, "listed", len(e2e.Must(s.List(s.Context(), s.ref()))(s)), 0)
	wantEqual(s, "the stranger", s.field(s.object, identity), before)
}

func namesWhatIsMissing(s subject) {
	s.wantStuck(s.with(`
run: {envs: [{value: "{{ secret:lost }}"}, {name: A, value: "{{ configMap:mislaid:a }}"}, {name: B, value: "{{ secret:api:password }}"}]}
deploy: {serviceAccountName: nobody}`),
		"the Secret lost does not exist", "the ConfigMap mislaid does not exist", "the Secret api has no key password", "the ServiceAccount nobody does not exist")
	tagged := s.with("{}")
	tagged.Image = shared.Registry + "/" + run + "/testfn:v1"
	s.wantStuck(tagged, "is not NAME@DIGEST")
	wantEqual(s, "exists", s.exists(), false)
}

func reportsAPullError(s subject) {
	f := s.with("{}")
	f.Image = f.Image[:len(f.Image)-64] + strings.Repeat("0", 64)
	s.wantStuck(f, "cannot pull")
}

func reportsACrash(s subject) {
	e2e.Must(s.deploy(s.with("run: {envs: [{name: A, value: old}]}")))(s)
	s.wantStuck(s.with("run: {envs: [{name: FAULT, value: crash}]}"), "exited with code 3", "no database at db:5432")
	wantEqual(s, "what still serves", s.call(s.fn)["A"], "old")
	// The crashing pod is still there, and must not be held against the next.
	e2e.Must(s.deploy(s.with("run: {envs: [{name: A, value: new}]}")))(s)
	wantEqual(s, "after the fix", s.call(s.fn)["A"], "new")
}

func mountsAndLogs(s subject) {
	const mounting = "run: {envs: [{name: FILE, value: /data/%s}], volumes: [{%s, path: /data}, {emptyDir: {}, path: /scratch}]}"
	e2e.Must(s.deploy(s.with(fmt.Sprintf(mounting, "token", "secret: api"))))(s)
	wantEqual(s, "the Secret's file", s.call(s.fn)["CONTENT"], "hunter2")

	ctx, stop := context.WithCancel(s.Context())
	followed, ended := &transcript{}, make(chan error, 1)
	go func() { ended <- s.Logs(ctx, s.ref(), deploy.LogOptions{Follow: true}, followed) }()
	e2e.Eventually(s, func() error { return followed.has("] called at /hello\n", 1) })
	var last strings.Builder
	e2e.Check(s, s.Logs(s.Context(), s.ref(), deploy.LogOptions{Tail: 1}, &last))
	wantEqual(s, "the last line", last.String(), "called at /hello\n")

	e2e.Must(s.deploy(s.with(fmt.Sprintf(mounting, "COLOUR", "configMap: settings"))))(s)
	wantEqual(s, "the ConfigMap's file", s.call(s.fn)["CONTENT"], "green")
	e2e.Eventually(s, func() error { return followed.has("] called at /hello\n", 2) })
	stop()
	e2e.Check(s, <-ended)
}

func keepsTriggers(s subject) {
	s.create(fmt.Sprintf(`{apiVersion: eventing.knative.dev/v1, kind: Trigger, metadata: {name: %s-trigger-mine},
  spec: {broker: mine, subscriber: {ref: {apiVersion: v1, kind: Service, name: %[1]s}}}}`, s.fn))
	const paid = "{source: shop, filters: {type: order.paid, region: '010'}}"
	both := s.with("deploy: {subscriptions: [" + paid + ", " + paid + ", {source: audit}]}")
	var warnings string
	e2e.Must(s.Deploy(s.Context(), deploy.Request{Function: both, Progress: told(func(line string) { warnings += line })}))(s)
	e2e.WantText(s, warnings, "the Broker shop does not exist")
	wantEqual(s, "subscriptions", len(e2e.Must(s.List(s.Context(), s.ref()))(s)[0].Subscriptions), 2)
	wantEqual(s, "changed by the same again", e2e.Must(s.deploy(both))(s).Changed, false)

	wantEqual(s, "changed by one less", e2e.Must(s.deploy(s.with("deploy: {subscriptions: ["+paid+"]}")))(s).Changed, true)
	left := e2e.Must(s.List(s.Context(), s.ref()))(s)[0].Subscriptions
	if len(left) != 1 {
		s.Fatalf("the subscriptions are %+v", left)
	}
	e2e.WantText(s, s.field("trigger/"+left[0].Trigger, "{.spec}"), `"broker":"shop"`, `{"region":"010","type":"order.paid"}`, `"kind":"Service","name":"`+s.fn)

	e2e.Check(s, s.Delete(s.Context(), s.ref()))
	wantEqual(s, "the brokers of the Triggers that are left", s.field("triggers", "{.items[*].spec.broker}"), "mine")
}
