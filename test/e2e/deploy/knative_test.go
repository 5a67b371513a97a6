//go:build e2e

package deploy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/knative"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// addedCRDs are those that the cluster did not have.
var addedCRDs []string

// installKnative adds Knative's CRDs. The API server then holds the objects to their schemas.
var installKnative = sync.OnceValue(func() error {
	for _, file := range []string{filepath.Join(fetched, "knative-service.yaml"), *triggerCRD} {
		name, err := e2e.Kubectl("", "create", "--output=name", "--filename", file)
		if err == nil {
			addedCRDs = append(addedCRDs, strings.TrimSpace(name))
		} else if !strings.Contains(err.Error(), "AlreadyExists") {
			return err
		}
	}
	if !*serving {
		go reportReady()
	}
	return e2e.Await(func() error {
		_, err := e2e.Kubectl("", "get", "services.serving.knative.dev,triggers.eventing.knative.dev")
		return err
	})
})

func removeKnative() (err error) {
	for _, crd := range addedCRDs {
		_, removeErr := e2e.Kubectl("", "delete", crd)
		err = errors.Join(err, removeErr)
	}
	return err
}

// reportReady does the least of Knative's controller: it calls this run's Services ready, and starts no pod.
func reportReady() {
	const status = `{"status": {"observedGeneration": %d, "conditions": [{"type": "Ready", "status": "True"}]}}`
	for range time.Tick(200 * time.Millisecond) {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "serving.knative.dev/v1", "kind": "ServiceList"}}
		_ = shared.List(context.Background(), list) // what fails is tried again
		for _, service := range list.Items {
			seen, _, _ := unstructured.NestedInt64(service.Object, "status", "observedGeneration")
			if seen != service.GetGeneration() && strings.HasPrefix(service.GetNamespace(), run) {
				_ = shared.Status().Patch(context.Background(), &service, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, status, service.GetGeneration())))
			}
		}
	}
}

// This test is not parallel, so it runs before any other has added Knative's CRDs.
func TestTheDefaultDeployerFollowsTheCluster(t *testing.T) {
	s := newSpace(t)
	dir := projectOf(t, "hello", "")
	args := []string{"deploy", "--build=false", "--image", httpImage, "--namespace", s.name}
	if !e2e.Must(knative.Deployer{}.Installed(t.Context()))(t) {
		e2e.WantText(t, says(t, dir, append(args, "--dry-run")...), "kind: Deployment")
		e2e.WantText(t, refuses(t, dir, append(args, "--deployer=knative")...), "the cluster has no Knative Serving")
		subscribed := projectOf(t, "hello", "deploy: {subscriptions: [{source: shop}]}")
		e2e.WantText(t, refuses(t, subscribed, args...), "the cluster has no Knative Eventing")
	}
	e2e.Check(t, installKnative())
	e2e.WantText(t, says(t, dir, append(args, "--dry-run")...), "apiVersion: serving.knative.dev/v1")
	wantEqual(t, "objects", s.kubectl("get", "deployments,services,ksvc", "--output=name"), "")
}

func TestKnativeTakesEveryOption(t *testing.T) {
	t.Parallel()
	e2e.Check(t, installKnative())
	s := newSpace(t)
	s.create(secretAndConfigMap)
	e2e.Must(knative.Deployer{}.Deploy(t.Context(), deploy.Request{Function: s.function("sized", `
domain: example.org
run:
  envs: [{value: "{{ secret:api }}"}, {name: A, value: "{{ configMap:settings:COLOUR }}"}]
  volumes: [{secret: api, path: /api}, {configMap: settings, path: /settings}, {emptyDir: {medium: Memory, sizeLimit: 1Mi}, path: /tmp}]
deploy:
  annotations: {autoscaling.knative.dev/window: 10s}
  imagePullSecret: api
  options:
    scale: {min: 1, max: 3, metric: rps, target: 0.5, utilization: 80}
    resources: {requests: {cpu: 10m}, limits: {memory: 64Mi, concurrency: 7}}
`)}))(t)
	e2e.WantText(t, s.field("ksvc/sized", "{.spec.template.metadata.annotations}"), `/min-scale":"1"`, `/max-scale":"3"`, `/metric":"rps"`,
		`/target":"0.5"`, `/target-utilization-percentage":"80"`, `/window":"10s"`)
	wantEqual(t, "concurrency", s.field("ksvc/sized", "{.spec.template.spec.containerConcurrency}"), "7")
	if annotations := s.field("ksvc/sized", "{.metadata.annotations}"); strings.Contains(annotations, "autoscaling") {
		t.Errorf("Knative refuses these on a Service: %s", annotations)
	}
}

func TestKnativeIsReachedFromZero(t *testing.T) {
	if !*serving {
		t.Skip("this needs -serving")
	}
	t.Parallel()
	s := newSpace(t)
	e2e.Must(knative.Deployer{}.Deploy(t.Context(), deploy.Request{Function: s.function("idle", `
run: {envs: [{name: A, value: woken}]}
deploy: {annotations: {autoscaling.knative.dev/window: 6s}}`)}))(t)
	e2e.Eventually(t, func() error {
		if s.field("deployment/idle-00001-deployment", "{.spec.replicas}") != "0" {
			return errors.New("it has not been scaled to zero")
		}
		return nil
	})
	wantEqual(t, "A", s.call("idle")["A"], "woken")
}
