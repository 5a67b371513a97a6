package pod

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/run/pool"
)

var (
	options = Options{
		Replica: "one", WrapperImage: "wrapper:v1", Identity: tls.Certificate{Leaf: &x509.Certificate{}},
		Pool: pool.Settings{Max: 4, Preferred: 2, PerInstance: 8, Queue: 9, TTL: time.Hour},
	}
	sample = workload{
		Repository: "example.com/team/fn", Version: "v1.0.0", Digest: "sha256:" + strings.Repeat("a", 64),
		Command: []string{"/fn"}, Protocol: function.ProtocolKRM,
	}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func configured(t *testing.T, podExecutor string) inputs {
	o := parse[functionconfig.Object](t, "{name: fn, spec: {image: fn, prefixes: [example.com/team], podExecutor: "+podExecutor+"}}")
	configs, rejected := functionconfig.New("", o)
	if len(rejected) > 0 {
		t.Fatal(rejected[0].Err)
	}
	return inputs{configs: configs, pod: defaultPod()}
}

func draw(t *testing.T, o Options, in inputs, w workload) blueprint {
	t.Helper()
	b, err := o.draw(in, w)
	check(t, err)
	return b
}

func TestOverridesMergeIntoTheContainerOfThatName(t *testing.T) {
	in := configured(t, `{templateOverrides: {securityContext: {runAsUser: 7},
		container: {env: [{name: B, value: new}], envFrom: [{prefix: second}], resources: {requests: {memory: 2Gi}, limits: {cpu: 10m}}}}}`)
	in.pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "A", Value: "kept"}, {Name: "B", Value: "old"}}
	in.pod.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{Prefix: "first"}}
	in.pod.Spec.Containers = append([]corev1.Container{{Name: "sidecar"}}, in.pod.Spec.Containers...)
	spec := draw(t, options, in, sample).pod.Spec

	fn, r := spec.Containers[1], spec.Containers[1].Resources
	got := fmt.Sprintln(*spec.SecurityContext.RunAsUser, *spec.SecurityContext.RunAsNonRoot, len(spec.Containers[0].Env),
		fn.Env[0].Value, fn.Env[1].Value, len(fn.EnvFrom), r.Requests.Memory(), r.Limits.Memory(), r.Requests.Cpu(), r.Limits.Cpu())
	if want := "7 true 0 kept new 2 2Gi 2Gi 10m 10m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if *in.pod.Spec.SecurityContext.RunAsUser != nobody || in.pod.Spec.Containers[1].Env[1].Value != "old" {
		t.Error("the template itself was changed")
	}
	if _, err := options.draw(configured(t, "{templateOverrides: {container: {image: other}}}"), sample); !strings.Contains(fmt.Sprint(err), `unknown field "image"`) {
		t.Errorf("got %v", err)
	}
}

func TestOverridesNeedTheWholeRepositoryAndTheTag(t *testing.T) {
	in := configured(t, "{tags: [v1.0.0], templateOverrides: {serviceAccountName: trusted}}")
	for image, want := range map[[2]string]string{
		{"example.com/team/fn", "v1.0.0"}:       "trusted",
		{"example.com/team/fn", "v2.0.0"}:       "",
		{"example.com/team-other/fn", "v1.0.0"}: "",
		{"example.org/team/fn", "v1.0.0"}:       "",
	} {
		w := sample
		w.Repository, w.Version = image[0], image[1]
		if got := draw(t, options, in, w).pod.Spec.ServiceAccountName; got != want {
			t.Errorf("%s runs as %q, want %q", image, got, want)
		}
	}
}

func TestTheKeyIsThatOfTheFinalPod(t *testing.T) {
	base := draw(t, options, configured(t, "{}"), sample).key
	for name, test := range map[string]struct {
		change func(*Options, *inputs, *workload)
		rolls  bool
	}{
		"digest":   {func(_ *Options, _ *inputs, w *workload) { w.Digest = "sha256:" + strings.Repeat("b", 64) }, true},
		"memory":   {func(_ *Options, _ *inputs, w *workload) { w.Memory = 1 << 30 }, true},
		"protocol": {func(_ *Options, _ *inputs, w *workload) { w.Protocol = function.ProtocolComposition }, true},
		"template": {func(_ *Options, in *inputs, _ *workload) { in.pod.Labels = map[string]string{"a": "b"} }, true},
		"service":  {func(_ *Options, in *inputs, _ *workload) { in.service = []byte(defaultService) }, true},
		"override": {func(_ *Options, in *inputs, _ *workload) {
			*in = configured(t, "{templateOverrides: {serviceAccountName: a}}")
		}, true},
		"wrapper": {func(o *Options, _ *inputs, _ *workload) { o.WrapperImage = "wrapper:v2" }, true},
		"tag":     {func(_ *Options, _ *inputs, w *workload) { w.Version = "latest" }, false},
		"sizes": {func(_ *Options, in *inputs, _ *workload) {
			*in = configured(t, "{timeToLive: 1s, maxParallelExecutions: 9}")
		}, false},
	} {
		o, in, w := options, configured(t, "{}"), sample
		if test.change(&o, &in, &w); (draw(t, o, in, w).key != base) != test.rolls {
			t.Errorf("another %s: want a new pool to be %t", name, test.rolls)
		}
	}
}

func TestSettings(t *testing.T) {
	got := draw(t, options, configured(t, "{timeToLive: 5s, maxParallelExecutions: 7, preferredMaxQueueLength: 20}"), sample).settings
	if want := (pool.Settings{Max: 7, Preferred: 20, PerInstance: 20, Queue: 9, TTL: 5 * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	limited := sample
	limited.Memory = 64 << 20
	b := draw(t, options, configured(t, "{}"), limited)
	if r := b.pod.Spec.Containers[0].Resources; b.settings.PerInstance != 1 || r.Limits.Memory().String() != "64Mi" || r.Requests.Memory().String() != "64Mi" {
		t.Errorf("a step's limit gives %+v and %v", b.settings, r)
	}
}

func TestAnyImageGivesValidNames(t *testing.T) {
	for _, id := range []string{"9lives", "a_b.c", strings.Repeat("x", 39) + "-" + strings.Repeat("y", 99)} {
		w := sample
		w.Repository = "example.com/" + id
		b := draw(t, options, configured(t, "{}"), w)
		pod, err := options.newPod(b, b.shortName()+"-0123456789", metav1.OwnerReference{})
		check(t, err)
		faults := validation.IsDNS1035Label(pod.Name)
		for _, value := range pod.Labels {
			faults = append(faults, validation.IsValidLabelValue(value)...)
		}
		if len(faults) > 0 {
			t.Errorf("%s: %q", id, faults)
		}
	}
}

func TestDiagnose(t *testing.T) {
	for _, test := range []struct {
		pod, want string
		retried   bool
	}{
		{"{}", "<nil>", false},
		{"status: {initContainerStatuses: [{name: wrapper, state: {terminated: {exitCode: 0}}}], containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]}", "<nil>", false},
		{"status: {initContainerStatuses: [{name: wrapper, state: {waiting: {reason: ImagePullBackOff, message: why}}}]}", "ImagePullBackOff: why", false},
		{"status: {containerStatuses: [{name: function, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}", "out of memory", false},
		{"status: {containerStatuses: [{name: function, state: {terminated: {exitCode: 2, message: panic}}}]}", "code 2\npanic", false},
		{"status: {containerStatuses: [{name: function, state: {terminated: {exitCode: 137}}}]}", "was stopped", true},
		{"status: {phase: Failed, reason: Evicted}", "Evicted", true},
		{"metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}", "was deleted", true},
	} {
		err := diagnose(new(parse[corev1.Pod](t, test.pod)), sample)
		if !strings.Contains(fmt.Sprint(err), test.want) || errors.Is(err, ErrLost) != test.retried {
			t.Errorf("%s gives %v; want %q, and a retry to be %t", test.pod, err, test.want, test.retried)
		}
	}
}
