//go:build e2e

package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/raw"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/progress"
)

func rawSubject(t *testing.T) subject {
	t.Parallel()
	return subject{space: newSpace(t), Deployer: raw.Deployer{}, fn: "hello", object: "deployment/hello", runs: true, serves: true}
}

func TestRawReportsAPodThatFitsNoNode(t *testing.T) {
	s := rawSubject(t)
	s.wantStuck(s.with(`deploy: {options: {resources: {requests: {cpu: "4000"}}}}`), "fits no node", "Insufficient cpu")
}

func TestRawReportsAQuota(t *testing.T) {
	s := rawSubject(t)
	s.kubectl("create", "quota", "none", "--hard=pods=0")
	s.kubectl("wait", "quota/none", "--for=jsonpath={.status.hard.pods}=0")
	s.wantStuck(s.with("{}"), "exceeded quota: none")
}

func TestRawReportsAFailingProbeWhenTimeIsUp(t *testing.T) {
	s := rawSubject(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	_, err := s.Deploy(ctx, deploy.Request{Function: s.with("run: {envs: [{name: FAULT, value: unhealthy}]}"), Progress: told(func(reason string) {
		if strings.Contains(reason, "503") {
			cancel(errors.New("time is up"))
		}
	})})
	e2e.WantText(t, err, "time is up", "fails its health check", "503")
}

type lineFunc func(line string)

func (f lineFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

// told returns a reporter that hands each of its lines to a function.
func told(f lineFunc) progress.Reporter { return progress.Lines{Writer: f} }

func TestRawSparesAServiceThatIsNotOurs(t *testing.T) {
	s := rawSubject(t)
	s.kubectl("create", "service", "clusterip", "hello", "--tcp=80")
	if _, err := s.deploy(s.with("{}")); !errors.Is(err, deploy.ErrNotOurs) {
		t.Errorf("Deploy gave %v", err)
	}
	wantEqual(t, "the Deployment exists", s.exists(), false)
}

// byFunc is a function as Knative func's raw deployer leaves it.
const byFunc = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: hello, labels: %[1]s, annotations: {function.knative.dev/deployer: raw}}
spec:
  replicas: 1
  selector: {matchLabels: %[1]s}
  template:
    metadata: {labels: %[1]s}
    spec:
      containers:
      - name: user-container
        image: %[2]s
        env: [{name: BUILT, value: 20260101T000000}, {name: OLD, value: old}, {name: KEPT, valueFrom: {secretKeyRef: {name: api, key: token}}}]
        securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
---
apiVersion: v1
kind: Service
metadata: {name: hello, labels: %[1]s, annotations: {function.knative.dev/deployer: raw}}
spec: {selector: %[1]s, ports: [{name: http, port: 80, targetPort: 8080}]}
`

func TestRawTakesOverFromKnativeFunc(t *testing.T) {
	s := rawSubject(t)
	e2e.Check(t, installKnative())
	s.create(secretAndConfigMap)
	const labels = `{function.knative.dev/name: hello, function.knative.dev/runtime: go, boson.dev/function: "true", team: old}`
	s.create(fmt.Sprintf(byFunc, labels, httpImage), "--field-manager=func")
	s.create(fmt.Sprintf(`{apiVersion: eventing.knative.dev/v1, kind: Trigger, spec: {broker: old, subscriber: {ref: {apiVersion: v1, kind: Service, name: hello}}},
  metadata: {name: hello-trigger-1a2b3c4d, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: hello, uid: %s}]}}`, s.field(s.object, "{.metadata.uid}")))
	s.kubectl("annotate", s.object, "example.org/by=someone")
	address := s.field("service/hello", "{.spec.clusterIP}")

	f, warnings := s.with("run: {envs: [{name: KEPT, value: text}]}"), ""
	e2e.Must(s.Deploy(t.Context(), deploy.Request{Function: f, Progress: told(func(line string) { warnings += line })}))(t)
	e2e.WantText(t, warnings, "the pods keep the label team=old")
	given := s.call("hello")
	wantEqual(t, "OLD, BUILT and KEPT", given["OLD"]+given["BUILT"]+given["KEPT"], "text")
	wantEqual(t, "the Service's address", s.field("service/hello", "{.spec.clusterIP}"), address)
	wantEqual(t, "another's annotation", s.field(s.object, `{.metadata.annotations.example\.org/by}`), "someone")
	wantEqual(t, "Triggers", s.kubectl("get", "triggers", "--output=name"), "")

	version := s.field("service/hello", "{.metadata.resourceVersion}")
	wantEqual(t, "changed by the same again", e2e.Must(s.deploy(f))(t).Changed, false)
	wantEqual(t, "the Service's version", s.field("service/hello", "{.metadata.resourceVersion}"), version)
}
