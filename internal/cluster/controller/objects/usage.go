package objects

import (
	"context"
	"errors"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const (
	inUseFinalizer = "fnpipe.dev/in-use"
	// configIndex finds the Objects that need a config, as KIND/NAME, to delete something.
	configIndex = "providerConfigs"
)

func configsInUse(object client.Object) (keys []string) {
	for _, recorded := range recordsOf(object) {
		if recorded.Config.Name != "" {
			keys = append(keys, recorded.Config.Kind+"/"+recorded.Config.Name)
		}
	}
	return keys
}

// usage keeps the configs of one kind, and their Secrets, while an Object needs them to delete
// its resource. Deleting a namespace would otherwise strand whatever it made in other clusters.
// Configs can share a Secret, so a request is for all whose Secrets are in one namespace.
type usage struct {
	kind, crd, finalizer string

	client  client.Client
	live    client.Reader
	targets *target.Resolver
	tracker *watch.Tracker[reconcile.Request]
}

// config is a ProviderConfig or a ClusterProviderConfig.
type config struct {
	client.Object
	// The Secret's name is empty if there is none.
	secret client.ObjectKey
	// users are the namespaces whose Objects count. "*" stands for all.
	users []string
}

func configOf(o client.Object) config {
	c := config{Object: o}
	switch o := o.(type) {
	case *cluster.ProviderConfig:
		c.secret.Namespace, c.users = o.Namespace, []string{o.Namespace}
		if ref := o.Spec.Credentials.SecretRef; ref != nil {
			c.secret.Name = ref.Name
		}
	case *cluster.ClusterProviderConfig:
		c.users = o.Spec.AllowedNamespaces
		if ref := o.Spec.Credentials.SecretRef; ref != nil {
			c.secret = client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
		}
	}
	return c
}

func setUpUsage(mgr manager.Manager, informers *watch.Pool, targets *target.Resolver, namespace string) error {
	setUp := func(name string, kind client.Object, u usage) error {
		tracker, changes := watch.ForController(informers)
		u.client, u.live, u.targets, u.tracker = mgr.GetClient(), mgr.GetAPIReader(), targets, tracker
		return builder.ControllerManagedBy(mgr).Named(name).
			Watches(kind, handler.EnqueueRequestsFromMapFunc(requestForConfig)).
			Watches(&cluster.Object{}, handler.EnqueueRequestsFromMapFunc(u.requestsForUser), builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
			WatchesRawSource(changes).WithOptions(outcome.Options(2)).Complete(&u)
	}
	return errors.Join(
		setUp("providerconfig", &cluster.ProviderConfig{}, usage{kind: cluster.ProviderConfigKind, crd: installation.ProviderConfigs, finalizer: inUseFinalizer}),
		// Installs that serve different namespaces share these configs, so each has a finalizer of its own.
		setUp("clusterproviderconfig", &cluster.ClusterProviderConfig{},
			usage{kind: cluster.ClusterProviderConfigKind, crd: installation.ClusterProviderConfigs, finalizer: namespace + "." + inUseFinalizer}),
	)
}

func requestForConfig(_ context.Context, o client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: configOf(o).secret.Namespace}}}
}

func (u *usage) requestsForUser(ctx context.Context, user client.Object) (requests []reconcile.Request) {
	for _, recorded := range recordsOf(user) {
		var shared cluster.ClusterProviderConfig
		switch ref := recorded.Config; {
		case ref.Kind != u.kind:
		case ref.Kind == cluster.ProviderConfigKind:
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: user.GetNamespace()}})
		case u.client.Get(ctx, client.ObjectKey{Name: ref.Name}, &shared) == nil:
			requests = append(requests, requestForConfig(ctx, &shared)...)
		}
	}
	return requests
}

func (u *usage) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	configs, err := u.list(ctx, request.Namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	pass := u.tracker.Begin(request)
	err = u.sync(ctx, pass, request.Namespace, configs)
	pass.Complete()
	pass.End()
	if len(configs) == 0 {
		u.tracker.Forget(request)
	}
	return outcome.Result(err)
}

func (u *usage) list(ctx context.Context, namespace string) (configs []config, err error) {
	var list client.ObjectList = &cluster.ClusterProviderConfigList{}
	var options []client.ListOption
	if u.kind == cluster.ProviderConfigKind {
		list, options = &cluster.ProviderConfigList{}, []client.ListOption{client.InNamespace(namespace)}
	}
	if err := u.client.List(ctx, list, options...); err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if c := configOf(item.(client.Object)); c.secret.Namespace == namespace {
			configs = append(configs, c)
		}
		return nil
	})
	return configs, err
}

func (u *usage) sync(ctx context.Context, pass *watch.Pass, namespace string, configs []config) error {
	var secrets []string
	var idle []client.Object
	for _, c := range configs {
		if needed, err := u.isNeeded(ctx, c); err != nil {
			return err
		} else if !needed {
			idle = append(idle, c.Object)
		} else if err := u.hold(ctx, c.Object, true); err != nil {
			return err
		} else {
			secrets = append(secrets, c.secret.Name)
		}
	}
	// Secrets are released first, because after a crash only a config leads back here.
	// A right to them that is gone must not keep the configs too.
	secretsErr := u.holdSecrets(ctx, pass, namespace, secrets)
	if secretsErr != nil && !apierrors.IsForbidden(secretsErr) {
		return secretsErr
	}
	for _, c := range idle {
		if err := u.hold(ctx, c, false); err != nil {
			return err
		}
	}
	if len(configs) == 0 {
		return nil
	}
	return secretsErr
}

func (u *usage) isNeeded(ctx context.Context, c config) (bool, error) {
	if c.GetDeletionTimestamp() != nil {
		if withdrawn, err := installation.Withdrawn(ctx, u.live, u.crd); withdrawn || err != nil {
			return false, err
		}
	}
	var users cluster.ObjectList
	err := u.client.List(ctx, &users, client.InNamespace(c.GetNamespace()), client.MatchingFields{configIndex: u.kind + "/" + c.GetName()}, client.UnsafeDisableDeepCopy)
	for i := range users.Items {
		if slices.Contains(c.users, users.Items[i].Namespace) || slices.Contains(c.users, "*") {
			return true, nil
		}
	}
	return false, err
}

func (u *usage) holdSecrets(ctx context.Context, pass *watch.Pass, namespace string, names []string) error {
	if namespace == "" {
		return nil
	}
	secrets, err := pass.List(ctx, u.targets.Local(target.SecretKind, namespace), watch.Query{Match: func(secret *unstructured.Unstructured) bool {
		return slices.Contains(names, secret.GetName()) || controllerutil.ContainsFinalizer(secret, u.finalizer)
	}})
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		needed := slices.Contains(names, secret.GetName())
		if needed && !controllerutil.ContainsFinalizer(secret, u.finalizer) {
			if needed, err = u.canAlwaysRelease(ctx); err != nil {
				return err
			}
		}
		if err := u.hold(ctx, secret.DeepCopy(), needed); err != nil {
			return err
		}
	}
	return nil
}

// canAlwaysRelease is false if the right to Secrets comes from a RoleBinding. That may
// go first when its namespace is deleted, and then a finalizer would stay for good.
func (u *usage) canAlwaysRelease(ctx context.Context) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: "patch", Resource: "secrets"}
	err := u.client.Create(ctx, review)
	return review.Status.Allowed, err
}

func (u *usage) hold(ctx context.Context, object client.Object, inUse bool) error {
	if controllerutil.ContainsFinalizer(object, u.finalizer) == inUse || inUse && object.GetDeletionTimestamp() != nil {
		return nil
	}
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if inUse {
		controllerutil.AddFinalizer(object, u.finalizer)
	} else {
		controllerutil.RemoveFinalizer(object, u.finalizer)
	}
	return client.IgnoreNotFound(u.client.Patch(ctx, object, patch))
}
