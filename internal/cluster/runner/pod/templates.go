package pod

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
)

const (
	podTemplateName     = "base-pod-template"
	serviceTemplateName = "base-service-template"

	defaultService = `{"spec":{"type":"ClusterIP"}}`
	// nobody is the user as which kpt runs functions.
	nobody = 65534
)

// defaultPod passes the restricted Pod Security level, and has no token.
func defaultPod() *corev1.PodTemplateSpec {
	fn := defaultContainer(functionContainer)
	fn.VolumeMounts = []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}}
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(nobody)), RunAsGroup: new(int64(nobody)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		InitContainers: []corev1.Container{defaultContainer(initContainer)},
		Containers:     []corev1.Container{fn},
		Volumes: []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{
			EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: new(resource.MustParse("1Gi"))},
		}}},
	}}
}

func defaultContainer(name string) corev1.Container {
	return corev1.Container{
		Name: name, Image: "set-by-the-runner", ImagePullPolicy: corev1.PullIfNotPresent,
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("20m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func (e *Executor) watchTemplates(mgr manager.Manager) error {
	both := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	watches := builder.ControllerManagedBy(mgr).Named("templates").Watches(&corev1.PodTemplate{}, both).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(reconcile.Request{}) // there may be no template to report
			return nil
		}))
	if e.Services {
		watches = watches.Watches(&cluster.ServiceTemplate{}, both)
	}
	return watches.Complete(reconcile.Func(e.loadTemplates))
}

func (e *Executor) loadTemplates(ctx context.Context, _ reconcile.Request) (result reconcile.Result, err error) {
	pod, service := &corev1.PodTemplate{}, &cluster.ServiceTemplate{}
	if err := e.getOrCreate(ctx, podTemplateName, pod, func() { pod.Template = *defaultPod() }); err != nil {
		return result, err
	}
	if e.Services {
		fill := func() { service.Template = runtime.RawExtension{Raw: []byte(defaultService)} }
		if err := e.getOrCreate(ctx, serviceTemplateName, service, fill); err != nil {
			return result, err
		}
	}
	e.update(func(in *inputs) { in.pod, in.service = &pod.Template, service.Template.Raw })
	return result, nil
}

func (e *Executor) getOrCreate(ctx context.Context, name string, object client.Object, fill func()) error {
	key := client.ObjectKey{Namespace: e.Namespace, Name: name}
	if err := e.client.Get(ctx, key, object); !apierrors.IsNotFound(err) {
		return err
	}
	fill()
	object.SetName(name)
	object.SetNamespace(e.Namespace)
	if err := e.client.Create(ctx, object); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return e.api.Get(ctx, key, object) // another replica was first
}
