package pod

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/cluster/wrapper"
	"github.com/fnpipe/fnpipe/internal/run/pool"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// The labels and the annotation of a function's pod.
const (
	managerLabel       = "app.kubernetes.io/managed-by"
	replicaLabel       = v1alpha1.Group + "/runner"
	functionLabel      = v1alpha1.Group + "/function"
	poolLabel          = v1alpha1.Group + "/pool"
	podLabel           = v1alpha1.Group + "/pod"
	workloadAnnotation = v1alpha1.Group + "/workload"
)

// Names within a function's pod.
const (
	functionContainer = "function"
	initContainer     = "wrapper"
	wrapperVolume     = "fnpipe-wrapper"
	wrapperDir        = "/.fnpipe"
)

// workload is all that a step contributes to a pod.
type workload struct {
	Repository string            `json:"repository"`
	Version    string            `json:"version,omitempty"`
	Digest     string            `json:"digest"`
	Command    []string          `json:"command"`
	Protocol   function.Protocol `json:"protocol"`
	Memory     int64             `json:"memory,omitempty"`
	MilliCPU   int64             `json:"milliCPU,omitempty"`
}

func (w workload) image() string { return w.Repository + "@" + w.Digest }

// takesTurns is true where a pod runs one call at a time, since a step's limits are for one process.
func (w workload) takesTurns() bool {
	return w.Protocol == function.ProtocolKRM && w.Memory+w.MilliCPU > 0
}

func (w workload) reference() function.Reference {
	return function.Reference{ID: path.Base(w.Repository), Repository: w.Repository, Tag: function.Tag(w.Version), Digest: w.Digest}
}

// inputs is all that the cluster contributes. What it points to never changes.
type inputs struct {
	configs *functionconfig.Snapshot
	pod     *corev1.PodTemplateSpec
	// service is a template as JSON, or nil if pods have no Services.
	service []byte
}

// blueprint is how a workload runs. Two with the same key can share pods.
type blueprint struct {
	workload
	key      string
	pod      *corev1.PodTemplateSpec
	service  []byte
	settings pool.Settings
}

// draw is a pure function of the options, the inputs and the workload.
func (o Options) draw(in inputs, w workload) (blueprint, error) {
	b := blueprint{workload: w, pod: in.pod.DeepCopy(), service: in.service}
	spec := &b.pod.Spec
	fn, setUp := container(&spec.Containers, functionContainer), container(&spec.InitContainers, initContainer)

	configured := &v1alpha1.PodExecutor{}
	if object, ok := in.configs.Pod(w.reference()); ok {
		configured = object.Spec.PodExecutor
		overrides, err := parseOverrides(configured.TemplateOverrides)
		if err != nil {
			return b, fmt.Errorf("%s: %w", object, err)
		}
		overrides.apply(spec, fn, setUp)
	}
	b.settings = o.settings(configured, w)
	limit(fn, corev1.ResourceMemory, resource.NewQuantity(w.Memory, resource.BinarySI))
	limit(fn, corev1.ResourceCPU, resource.NewMilliQuantity(w.MilliCPU, resource.DecimalSI))
	o.inject(spec, fn, setUp, w)

	text, err := json.Marshal(b.pod)
	sum := sha256.Sum256(append(text, b.service...))
	b.key = hex.EncodeToString(sum[:16])
	return b, err
}

func (o Options) settings(configured *v1alpha1.PodExecutor, w workload) pool.Settings {
	s := o.Pool
	if ttl, err := time.ParseDuration(configured.TimeToLive); err == nil {
		s.TTL = ttl
	}
	s.Max = cmp.Or(int(configured.MaxParallelExecutions), max(s.Max, int(configured.MinWarm)))
	s.Preferred = cmp.Or(int(configured.PreferredMaxQueueLength), s.Preferred)
	s.PerInstance = max(s.PerInstance, s.Preferred)
	if w.takesTurns() {
		s.Preferred, s.PerInstance = 1, 1
	}
	return s
}

// container finds a container by name, and adds it if it is missing.
func container(list *[]corev1.Container, name string) *corev1.Container {
	i := slices.IndexFunc(*list, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		i, *list = len(*list), append(*list, defaultContainer(name))
	}
	return &(*list)[i]
}

func limit(c *corev1.Container, name corev1.ResourceName, amount *resource.Quantity) {
	if !amount.IsZero() {
		both := corev1.ResourceList{name: *amount}
		c.Resources.Requests, c.Resources.Limits = merged(c.Resources.Requests, both), merged(c.Resources.Limits, both)
	}
}

// inject sets what no template may change.
func (o Options) inject(spec *corev1.PodSpec, fn, setUp *corev1.Container, w workload) {
	spec.RestartPolicy = corev1.RestartPolicyNever
	// On disk, the copy would have to be flushed before the init container counts as finished.
	inMemory := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: wrapperVolume, VolumeSource: corev1.VolumeSource{EmptyDir: inMemory}})

	setUp.Image, setUp.Command, setUp.Args = o.WrapperImage, nil, []string{wrapper.ModeInstall, wrapperDir}
	setUp.VolumeMounts = append(setUp.VolumeMounts, corev1.VolumeMount{Name: wrapperVolume, MountPath: wrapperDir})
	setUp.TerminationMessagePath = corev1.TerminationMessagePathDefault

	fn.Image, fn.Args = w.image(), nil
	mode := string(w.Protocol)
	if w.takesTurns() {
		mode = wrapper.ModeKRMInTurn // for the calls of other replicas
	}
	fn.Command = []string{path.Join(wrapperDir, wrapper.Program), mode, keypair.Fingerprint(o.Identity.Leaf)}
	for _, word := range w.Command {
		fn.Command = append(fn.Command, verbatim(word))
	}
	fn.VolumeMounts = append(fn.VolumeMounts, corev1.VolumeMount{Name: wrapperVolume, MountPath: wrapperDir, ReadOnly: true})
	if collector := tracing.CollectorFromEnvironment(); collector.Endpoint != "" {
		fn.Env = mergedEnv([]corev1.EnvVar{
			{Name: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", Value: verbatim(collector.Endpoint)},
			{Name: "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", Value: collector.Protocol},
		}, fn.Env)
	}
	fn.TerminationMessagePolicy, setUp.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError, corev1.TerminationMessageFallbackToLogsOnError
}

// verbatim keeps the kubelet from expanding $(NAME).
func verbatim(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func (o Options) ownLabels() labels.Set {
	return labels.Set{managerLabel: runnerapi.Name, replicaLabel: o.Replica}
}

// shortName returns the function's ID as the start of a Service's name may be.
func (w workload) shortName() string {
	name := strings.NewReplacer(".", "-", "_", "-").Replace(path.Base(w.Repository))
	if name[0] < 'a' {
		name = "fn-" + name
	}
	return strings.TrimRight(name[:min(len(name), 40)], "-")
}

func (o Options) newPod(b blueprint, name string, owner metav1.OwnerReference) (*corev1.Pod, error) {
	origin, err := json.Marshal(b.workload)
	template := b.pod.DeepCopy()
	own := labels.Merge(o.ownLabels(), labels.Set{functionLabel: b.shortName(), poolLabel: b.key, podLabel: name})
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: o.Namespace, OwnerReferences: []metav1.OwnerReference{owner},
			Labels:      labels.Merge(template.Labels, own),
			Annotations: labels.Merge(template.Annotations, labels.Set{workloadAnnotation: string(origin)}),
		},
		Spec: template.Spec,
	}, err
}

func newService(template []byte, pod *corev1.Pod) (*corev1.Service, error) {
	var service corev1.Service
	if err := decodeStrict(template, &service); err != nil {
		return nil, fmt.Errorf("the ServiceTemplate %s: %w", serviceTemplateName, err)
	}
	service.ObjectMeta = metav1.ObjectMeta{
		Name: pod.Name, Namespace: pod.Namespace, Annotations: service.Annotations,
		Labels:          labels.Merge(service.Labels, labels.Set{managerLabel: runnerapi.Name}),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}},
	}
	service.Spec.Selector, service.Spec.PublishNotReadyAddresses = labels.Set{podLabel: pod.Name}, true
	if !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == wrapper.Port }) {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: "tls-wrapper", Port: wrapper.Port})
	}
	return &service, nil
}
