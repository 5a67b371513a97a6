//go:build e2e

package runner

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const variantPatches = `- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fnpipe-runner, namespace: fnpipe-system}
    spec:
      template:
        spec:
          containers:
          - name: runner
            env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.fnpipe-system.svc:4318"}]
            volumeMounts: [{name: clients, mountPath: /clients}]
          volumes: [{name: clients, configMap: {name: clients, optional: true}}]
`

const variantExtras = `configMapGenerator:
- {name: clients, namespace: fnpipe-system, literals: [%q], options: {disableNameSuffixHash: true}}
`

// idlePod takes a name, an image, labels and owners.
const idlePod = `---
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {%[3]s}, ownerReferences: [%[4]s]}
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
  - {name: main, image: %[2]q, args: [collect], securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
`

// One more install has the settings that are off by default, and a single replica.
func TestAnInstallWithEveryOption(t *testing.T) {
	t.Parallel()
	certificate, key, err := keypair.New("robot")
	e2e.Check(t, err)
	in, err := shared.Install(e2e.Options{
		Name:          "runner-options",
		RunnerArgs:    []string{"--pod-services", "--client-ca=/clients/ca.crt", "--lease-duration=12s", "--drain-delay=0s"},
		Replicas:      map[string]int{"fnpipe-runner": 1, "fnpipe-controller": 0},
		Patches:       variantPatches,
		Kustomization: fmt.Sprintf(variantExtras, "ca.crt="+string(certificate)),
	})
	if in != nil {
		defer func() {
			if t.Failed() {
				t.Log(in.Report())
			}
			e2e.Check(t, in.Remove())
		}()
	}
	e2e.Check(t, err)
	apply(t, in.System, fmt.Sprintf(idlePod, "collector", toolImage, "role: collector", "")+
		"---\n{apiVersion: v1, kind: Service, metadata: {name: collector}, spec: {selector: {role: collector}, ports: [{port: 4318}]}}")
	apply(t, in.Functions, `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: traces}, spec: {podSelector: {}, policyTypes: [Egress], egress: [{}]}}
---
{apiVersion: fnpipe.dev/v1alpha1, kind: ServiceTemplate, metadata: {name: base-service-template}, template: {metadata: {labels: {mesh: joined}}}}`)
	image := push(t, "options:v1", "krm")

	t.Run("a client certificate", func(t *testing.T) { testClientCertificate(t, in, certificate, key) })
	t.Run("a Service for each pod", func(t *testing.T) { testServices(t, in, image) })
	t.Run("one trace from CLI to wrapper", func(t *testing.T) { testTrace(t, in, image) })
	t.Run("a restart", func(t *testing.T) { testRestart(t, in, image) })
}

func testClientCertificate(t *testing.T, in *e2e.Install, certificate, key []byte) {
	public := &corev1.ConfigMap{}
	e2e.Check(t, in.Get(t.Context(), client.ObjectKey{Namespace: in.System, Name: "fnpipe-runner"}, public))
	dir := folder(t, map[string]string{"ca": public.Data["ca.crt"], "crt": string(certificate), "key": string(key)})
	options := forwarded(t, in)
	options.Token, options.TLS = nil, remote.TLSFiles(filepath.Join(dir, "ca"), filepath.Join(dir, "crt"), filepath.Join(dir, "key"))
	c := connect(t, options)
	_, err := c.krm(t.Context(), setLabels, "mark: x")
	e2e.WantText(t, err, "PermissionDenied", "robot")
	e2e.Must(e2e.Kubectl("", "create", "rolebinding", "robot", "--role=fnpipe-caller", "--user=robot", "--namespace", in.System))(t)
	e2e.Eventually(t, func() error {
		_, err := c.krm(t.Context(), setLabels, "mark: x")
		return err
	})
}

func testServices(t *testing.T, in *e2e.Install, image string) {
	host := logged(e2e.Must(connect(t, forwarded(t, in)).krm(t.Context(), image, ""))(t), "host")
	service := &corev1.Service{}
	e2e.Check(t, in.Get(t.Context(), client.ObjectKey{Namespace: in.Functions, Name: host}, service))
	if service.Labels["mesh"] != "joined" || service.OwnerReferences[0].Name != host {
		t.Errorf("the Service has the labels %v and the owners %v", service.Labels, service.OwnerReferences)
	}
}

type span struct{ SpanID, ParentSpanID, TraceID, Name string }

func spansIn(batches string) map[string]span {
	spans := map[string]span{}
	for line := range strings.Lines(batches) {
		var batch otlp.ExportTraceServiceRequest
		if encoded, err := hex.DecodeString(strings.TrimSpace(line)); err == nil && proto.Unmarshal(encoded, &batch) == nil {
			for _, s := range batch.ResourceSpans[0].ScopeSpans[0].Spans {
				id := hex.EncodeToString(s.SpanId)
				spans[id] = span{id, hex.EncodeToString(s.ParentSpanId), hex.EncodeToString(s.TraceId), s.Name}
			}
		}
	}
	return spans
}

func testTrace(t *testing.T, in *e2e.Install, image string) {
	batches := make(chan string, 1000)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		batch, _ := io.ReadAll(r.Body)
		batches <- hex.EncodeToString(batch)
	}))
	defer collector.Close()
	dir, spans := folder(t, map[string]string{"shop.yaml": configMap}), map[string]span{}
	want := []string{"call krm function", "run options", "fnpipe.runner.v1alpha1.Runner/Run", "fnpipe.runner.v1alpha1.Runner/Run", "fnpipe"}
	// Spans are lost until the collector's Service works, so each try makes a new trace.
	e2e.Eventually(t, func() error {
		e2e.Must(cli(t, dir, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}, "eval", "--runner=cluster/"+in.System, "--image", image))(t)
		for len(batches) > 0 {
			maps.Copy(spans, spansIn(<-batches))
		}
		log, err := e2e.Kubectl("", "logs", "collector", "--namespace", in.System)
		maps.Copy(spans, spansIn(log))
		for _, s := range spans {
			var path []string
			for trace := s.TraceID; s.TraceID == trace; s = spans[s.ParentSpanID] {
				path = append(path, s.Name)
			}
			if slices.Equal(path, want) {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("no chain %q among %v", want, spans))
	})
}

func testRestart(t *testing.T, in *e2e.Install, image string) {
	c, replica := connect(t, forwarded(t, in)), replicas(t, in)[0]
	host := logged(e2e.Must(c.krm(t.Context(), image, ""))(t), "host")

	const labels = "app.kubernetes.io/managed-by: fnpipe-runner, fnpipe.dev/function: %s, fnpipe.dev/runner: %s"
	apply(t, in.Functions, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: gone, labels: {app.kubernetes.io/managed-by: fnpipe-runner}}, spec: {leaseDurationSeconds: 3600}}`)
	owner := func(lease string) string {
		uid := e2e.Must(e2e.Kubectl("", "get", "lease", lease, "--namespace", in.Functions, "--output=jsonpath={.metadata.uid}"))(t)
		return fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, name: %s, uid: %q}", lease, uid)
	}
	apply(t, in.Functions, fmt.Sprintf(idlePod, "orphan", toolImage, fmt.Sprintf(labels, "orphan", "gone"), owner("gone"))+
		fmt.Sprintf(idlePod, "stale", toolImage, fmt.Sprintf(labels, "stale", replica.Name), owner(replica.Name))+
		fmt.Sprintf(idlePod, "bystander", toolImage, fmt.Sprintf(labels, "bystander", replica.Name), ""))

	e2e.Must(e2e.Kubectl("", "debug", replica.Name, "--namespace", in.System, "--target=runner", "--profile=restricted",
		"--image", toolImage, "--", "/testfn", "crash-runner"))(t)
	e2e.Eventually(t, func() error {
		if status := replicas(t, in)[0].Status.ContainerStatuses[0]; status.RestartCount == 0 || !status.Ready {
			return errors.New("the runner has not restarted")
		}
		return nil
	})
	if again := logged(e2e.Must(c.krm(t.Context(), image, ""))(t), "host"); again != host {
		t.Errorf("after the restart the call ran in %s, not in %s", again, host)
	}
	awaitPods(t, in, "stale", 0)
	awaitPods(t, in, "orphan", 1)
	e2e.Must(e2e.Kubectl("", "patch", "lease", "gone", "--namespace", in.Functions, "--patch", `{"spec":{"leaseDurationSeconds":1}}`))(t)
	awaitPods(t, in, "orphan", 0)
	awaitPods(t, in, "bystander", 1)
}
