//go:build e2e

package composite

import (
	"context"
	"encoding/base64"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// running returns a world in which a controller serves Things.
func running(t *testing.T, scope string, args ...string) (*world, *process) {
	t.Parallel()
	w := newWorld(t)
	w.define(scope)
	return w, w.start(args...)
}

func TestChangesStartAPass(t *testing.T) {
	w, p := running(t, "Namespaced")
	environment := w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: EnvironmentConfig, metadata: {name: $NAME}, data: {region: north}}`)
	xr := w.thing("a", `{size: small}`)
	w.awaitCondition(xr, "Synced", "False", "no Composition is for kind Thing")

	w.grant("", "services")
	w.compose("",
		`{step: environment, functionRef: {name: function-environment-configs}, input: {apiVersion: environmentconfigs.fn.crossplane.io/v1beta1,
  kind: Input, spec: {environmentConfigs: [{ref: {name: $NAME}}]}}}`,
		step(`{{ template "map" list "main" $xr.spec.size }}
---
{apiVersion: v1, kind: Service, metadata: {name: front, annotations: { {{ setResourceNameAnnotation "front" }} } },
  spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, selector: {app: a}, ports: [{port: 80}]}}
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements: {peers: {apiVersion: v1, kind: ConfigMap, matchLabels: {peer: "yes"} } }
{{ template "value" printf "%s %d" (index .context "apiextensions.crossplane.io/environment").region (len (getExtraResources . "peers")) }}`, never, ""),
		`{step: ready, functionRef: {name: function-auto-ready}}`)
	w.await(xr, "{.status.value} {.spec.crossplane.compositionRef.name}", "north 0 $GROUP")
	w.awaitCondition(xr, "Ready", "False", "Unready resources: front")

	// A composed resource's status.
	front := w.ref("v1", "Service", "front")
	must(t, install.Status().Patch(context.Background(), front.DeepCopy(),
		client.RawPatch(types.MergePatchType, []byte(`{"status": {"loadBalancer": {"ingress": [{"hostname": "front.invalid"}]}}}`))))
	w.awaitCondition(xr, "Ready", "True")

	// Required resources, as they start and stop to match.
	peer := w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: peer, namespace: $NAME, labels: {peer: "yes"}}}`)
	w.await(xr, "{.status.value}", "north 1")
	w.patch(peer, `{metadata: {labels: {peer: null}}}`)
	w.await(xr, "{.status.value}", "north 0")
	w.patch(environment, `{data: {region: south}}`)
	w.await(xr, "{.status.value}", "south 0")

	// The XR itself, and drift of every sort.
	main := w.configMap("main")
	w.patch(xr, `{spec: {size: large}}`)
	w.await(main, "{.data.value}", "large")
	w.patch(main, `{data: {value: drifted, theirs: kept}, metadata: {annotations: null}}`)
	w.await(main, `{.data.value} {.data.theirs} {.metadata.annotations.*}`, "large kept main")
	w.patch(main, `{metadata: {ownerReferences: null}}`)
	w.await(main, "{.metadata.ownerReferences[*].name}", "a")
	w.patch(front, `{spec: {selector: {extra: key}}}`)
	w.await(front, "{.spec.selector}", `{"app":"a"}`)
	w.delete(main)
	w.await(main, "{.data}", `{"value":"large"}`)

	busy := p.metric(t, "fnpipe_controller_informers")
	w.delete(xr)
	w.awaitGone(xr)
	must(t, absent(main))
	must(t, absent(front))
	w.expect(peer, "{.metadata.name}", "peer")
	e2e.Eventually(t, func() error {
		if n := p.metric(t, "fnpipe_controller_informers"); n != 4 {
			return fmt.Errorf("%v of %v informers are left, want only those of Things, Compositions, revisions and Functions", n, busy)
		}
		return nil
	})
}

func TestAtRestTheTTLRunsThePipelineAndNothingIsWritten(t *testing.T) {
	w, p := running(t, "Namespaced")
	// The API server stores none of these as they are sent, and each pass repeats a warning.
	w.grant("", "limitranges")
	w.compose("", step(`
---
{apiVersion: v1, kind: Secret, metadata: {annotations: { {{ setResourceNameAnnotation "secret" }} } }, stringData: {a: b} }
---
{apiVersion: v1, kind: LimitRange, metadata: {namespace: elsewhere, annotations: { {{ setResourceNameAnnotation "limits" }} } },
  spec: {limits: [{type: Pod, max: {cpu: 0.5} }]} }
---
{apiVersion: $GROUP/v1, kind: Thing, status: {value: set, undeclared: pruned} }`, "1s", ""))
	xr := w.thing("a", `{}`)
	w.await(xr, "{.status.value}", "set")
	w.awaitCondition(xr, "Synced", "True")
	w.awaitEvent("using XR namespace")
	p.awaitPasses(t, 3)
	before := len(p.writes())
	p.awaitPasses(t, 4)
	if writes := p.writes()[before:]; len(writes) > 0 {
		t.Errorf("it wrote at rest: %q", writes)
	}
}

func TestPause(t *testing.T) {
	w, _ := running(t, "Namespaced")
	w.compose("", step(`{{ template "map" list "main" $xr.spec.size }}`, never, ""))
	xr, main := w.thing("a", `{size: small}`), w.configMap("main")
	w.awaitCondition(xr, "Ready", "True")
	w.patch(xr, `{metadata: {annotations: {crossplane.io/paused: "true"}}, spec: {size: large}}`)
	w.awaitCondition(xr, "Synced", "False", "ReconcilePaused")
	w.delete(xr)
	w.await(xr, `{.status.conditions[?(@.type=="Synced")].observedGeneration}`, w.get(xr, "{.metadata.generation}"))
	w.expect(main, "{.data.value}", "small")
	w.patch(xr, `{metadata: {annotations: null}}`)
	w.awaitGone(xr, main)
}

func TestAResourceThatNeverRestsIsDamped(t *testing.T) {
	w, _ := running(t, "Namespaced")
	w.compose("", step(`{{ template "map" list "restless" (ternary (randAlpha 12) "calm" $xr.spec.loop) }}
{{ template "map" list "steady" "right" }}`, never, ""))
	xr := w.thing("a", `{loop: true}`)
	w.awaitCondition(xr, "Responsive", "False", "ConfigMap $NAME/restless")
	w.patch(w.configMap("steady"), `{data: {value: wrong}}`)
	w.await(w.configMap("steady"), "{.data.value}", "right")
	w.patch(xr, `{spec: {loop: false}}`)
	w.await(w.configMap("restless"), "{.data.value}", "calm")
	w.awaitCondition(xr, "Responsive", "True")
}

func TestClusterScopesAndConnectionSecrets(t *testing.T) {
	for scope, settings := range map[string]string{"Cluster": ".spec.crossplane", "LegacyCluster": ".spec"} {
		t.Run(scope, func(t *testing.T) {
			w, _ := running(t, scope)
			w.grant("scheduling.k8s.io", "priorityclasses")
			login := w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: $NAME}, stringData: {password: first}}`)
			w.compose(", writeConnectionSecretsToNamespace: $NAME", step(`{{ template "map" list "main" "x" }}
{{ template "value" .requiredSchemas.map.openapiV3.properties.immutable.type }}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1,
  metadata: {name: $NAME, namespace: ignored, annotations: { {{ setResourceNameAnnotation "class" }} } } }
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: CompositeConnectionDetails
data: {password: {{ .credentials.login.credentialData.data.password }}, unlisted: eA== }`, never,
				`, credentials: [{name: login, source: Secret, secretRef: {namespace: $NAME, name: login}}],
  requirements: {requiredSchemas: [{requirementName: map, apiVersion: v1, kind: ConfigMap}]}`))
			xr := w.apply(`{apiVersion: $GROUP/v1, kind: Thing, metadata: {name: a}}`)
			w.await(xr, "{.status.value} {"+settings+".resourceRefs[*].kind}", "boolean PriorityClass ConfigMap Secret")

			data := func(password string) string {
				return `{"password":"` + base64.StdEncoding.EncodeToString([]byte(password)) + `"}`
			}
			byUID, named := w.ref("v1", "Secret", string(xr.GetUID())), w.ref("v1", "Secret", "named")
			w.await(byUID, "{.type} {.data}", "connection.crossplane.io/v1alpha1 "+data("first"))
			w.patch(login, `{stringData: {password: second}}`)
			w.await(byUID, "{.data}", data("second"))

			w.patch(xr, `{spec: {writeConnectionSecretToRef: {namespace: $NAME, name: login}}}`)
			w.awaitCondition(xr, "Synced", "False", "a Secret of another type")
			w.expect(login, "{.metadata.ownerReferences}", "")
			w.patch(xr, `{spec: {writeConnectionSecretToRef: {name: named}}}`)
			w.await(named, "{.data}", data("second"))
			w.awaitGone(byUID)
			w.delete(xr)
			w.awaitGone(xr, named, w.configMap("main"), w.ref("scheduling.k8s.io/v1", "PriorityClass", w.name))
		})
	}
}
