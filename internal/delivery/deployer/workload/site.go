package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/kube"
)

// Site is one deployer's view of a cluster.
type Site struct {
	*kube.Client
	deployer string
	// main is the kind of the object that stands for a function, and owns its others.
	main kube.Kind
}

// Home says how a deployer keeps its functions: each as an object of the kind Main, with such a spec and status.
type Home[Spec, Status any] struct {
	Deployer string
	Main     kube.Kind
	// StateOf says how far a function is from being ready.
	StateOf func(context.Context, *Site, Live[Spec, Status]) State
}

// Connect reads the kubeconfig.
func (h Home[Spec, Status]) Connect(cluster deploy.Cluster) (*Site, error) {
	client, err := kube.New(kube.Options(cluster))
	return &Site{client, h.Deployer, h.Main}, err
}

// Find connects, and returns a function's main object, or [deploy.ErrNotFound].
func (h Home[Spec, Status]) Find(ctx context.Context, cluster deploy.Cluster, ref deploy.Ref) (s *Site, live Live[Spec, Status], err error) {
	if s, err = h.Connect(cluster); err == nil {
		live, err = one[Spec, Status](ctx, s, ref)
	}
	return s, live, err
}

// deployerOf returns the deployer that made an object for a function, or "". Knative
// func wrote no annotation while it had only one.
func deployerOf(object metav1.ObjectMeta, function string) string {
	if object.Labels[nameLabel] != function {
		return ""
	}
	return cmp.Or(object.Annotations[deployerAnnotation], "knative")
}

// Live is an object in the cluster.
type Live[Spec, Status any] struct {
	Metadata metav1.ObjectMeta
	Spec     Spec
	Status   Status
}

// find returns the main objects of the functions that match, where an empty namespace or name matches all.
func find[Spec, Status any](ctx context.Context, s *Site, ref deploy.Ref) ([]Live[Spec, Status], error) {
	if err := checkRef(deploy.Ref{Namespace: cmp.Or(ref.Namespace, "any"), Name: cmp.Or(ref.Name, "any")}); err != nil {
		return nil, err
	}
	selector := kube.Selector{Labels: nameLabel}
	if ref.Name != "" {
		selector.Fields = "metadata.name=" + ref.Name
	}
	found, err := kube.List[Live[Spec, Status]](ctx, s.Client, s.main, ref.Namespace, selector)
	if s.lacks(ctx, s.main, err) {
		return nil, nil
	}
	return slices.DeleteFunc(found, func(o Live[Spec, Status]) bool { return deployerOf(o.Metadata, o.Metadata.Name) != s.deployer }), err
}

// lacks reports whether a list failed because there is no such kind. A user's rights are checked before that.
func (s *Site) lacks(ctx context.Context, kind kube.Kind, listErr error) bool {
	if !kube.IsForbidden(listErr) {
		return kube.IsNotFound(listErr)
	}
	served, err := s.Serves(ctx, kind)
	return err == nil && !served
}

// one returns a function's main object, or [deploy.ErrNotFound].
func one[Spec, Status any](ctx context.Context, s *Site, ref deploy.Ref) (live Live[Spec, Status], err error) {
	if err := checkRef(ref); err != nil {
		return live, err
	}
	found, err := find[Spec, Status](ctx, s, ref)
	if len(found) == 0 {
		return live, cmp.Or(err, fmt.Errorf("%s %w in the namespace %s", ref.Name, deploy.ErrNotFound, ref.Namespace))
	}
	return found[0], err
}

// List returns the status of the functions that match, with the subscriptions of one that is named.
func (h Home[Spec, Status]) List(ctx context.Context, cluster deploy.Cluster, ref deploy.Ref) (listed []deploy.Status, err error) {
	s, err := h.Connect(cluster)
	if err != nil {
		return nil, err
	}
	found, err := find[Spec, Status](ctx, s, ref)
	for _, live := range found {
		status := h.StateOf(ctx, s, live).Status
		if ref.Name != "" {
			if status.Subscriptions, err = s.subscriptions(ctx, live.Metadata); err != nil {
				return nil, err
			}
		}
		listed = append(listed, status)
	}
	return listed, err
}

// Deploy installs a function's objects, and waits until it is ready, stuck or out of time.
func (h Home[Spec, Status]) Deploy(ctx context.Context, s *Site, req deploy.Request, p *Plan, objects []Object) (deploy.Result, error) {
	result, err := s.install(ctx, req, p, objects)
	if err != nil {
		return result, err
	}
	err = await(ctx, req, &result, func() (State, error) {
		live, err := one[Spec, Status](ctx, s, req.Ref())
		if err != nil {
			return State{}, err
		}
		return h.StateOf(ctx, s, live), nil
	})
	return result, err
}

// Status returns what a main object's metadata says of its function.
func (s *Site) Status(main metav1.ObjectMeta) deploy.Status {
	return deploy.Status{
		Name: main.Name, Namespace: main.Namespace, Deployer: s.deployer, Labels: main.Labels,
		Runtime: main.Labels[runtimeLabel], Kind: funcyaml.Kind(main.Annotations[kindAnnotation]),
	}
}

// ImageOf returns the function's image.
func ImageOf(t corev1.PodTemplateSpec) (image string) {
	for _, c := range t.Spec.Containers {
		if image == "" || c.Name == ContainerName {
			image = c.Image
		}
	}
	return image
}

// Remove deletes a function's Triggers, its objects of the other kinds, and last its
// main object, so that an interrupted removal can be repeated.
func (s *Site) Remove(ctx context.Context, ref deploy.Ref, others ...kube.Kind) error {
	main, err := one[any, any](ctx, s, ref)
	if err != nil {
		return err
	}
	if _, err := s.pruneTriggers(ctx, main.Metadata, nil); err != nil {
		return err
	}
	for _, kind := range others {
		live, err := s.read(ctx, kind, ref.Namespace, ref.Name)
		if err == nil && live != nil && deployerOf(live.Metadata.ObjectMeta, ref.Name) == s.deployer {
			err = s.Delete(ctx, kind, ref.Namespace, ref.Name, live.Metadata.UID)
		}
		if err != nil {
			return err
		}
	}
	return s.Delete(ctx, s.main, ref.Namespace, ref.Name, main.Metadata.UID)
}
