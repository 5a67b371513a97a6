package objects

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const (
	inUseFinalizer = "fnpipe.dev/in-use"
	// configIndex finds the Objects that need a ProviderConfig to delete something.
	configIndex = "providerConfigs"
)

func configsInUse(object client.Object) (names []string) {
	for _, recorded := range recordsOf(object) {
		if recorded.Config.Kind == cluster.ProviderConfigKind {
			names = append(names, recorded.Config.Name)
		}
	}
	return names
}

// usage keeps a ProviderConfig and its Secret while an Object needs them to delete
// its resource. Deleting a namespace would otherwise strand whatever it made in other
// clusters. Configs can share a Secret, so a request is for a whole namespace.
type usage struct {
	client  client.Client
	targets *target.Resolver
	tracker *watch.Tracker[reconcile.Request]
}

func setUpUsage(mgr manager.Manager, informers *watch.Pool, targets *target.Resolver) error {
	tracker, changes := watch.ForController(informers)
	byNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		if _, isObject := o.(*cluster.Object); isObject && len(configsInUse(o)) == 0 {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace()}}}
	})
	return builder.ControllerManagedBy(mgr).Named("providerconfig").
		Watches(&cluster.ProviderConfig{}, byNamespace).Watches(&cluster.Object{}, byNamespace).
		WatchesRawSource(changes).WithOptions(outcome.Options(2)).
		Complete(&usage{client: mgr.GetClient(), targets: targets, tracker: tracker})
}

func (u *usage) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var configs cluster.ProviderConfigList
	if err := u.client.List(ctx, &configs, client.InNamespace(request.Namespace)); err != nil {
		return reconcile.Result{}, err
	}
	pass := u.tracker.Begin(request)
	err := u.sync(ctx, pass, request.Namespace, configs.Items)
	pass.Complete()
	pass.End()
	if len(configs.Items) == 0 {
		u.tracker.Forget(request)
	}
	return outcome.Result(err)
}

func (u *usage) sync(ctx context.Context, pass *watch.Pass, namespace string, configs []cluster.ProviderConfig) error {
	var secrets []string
	var idle []client.Object
	for i := range configs {
		config := &configs[i]
		var users cluster.ObjectList
		if err := u.client.List(ctx, &users, client.InNamespace(namespace), client.MatchingFields{configIndex: config.Name}, client.Limit(1)); err != nil {
			return err
		}
		if ref := config.Spec.Credentials.SecretRef; len(users.Items) == 0 || ref == nil {
			idle = append(idle, config)
		} else if err := u.hold(ctx, config, true); err != nil {
			return err
		} else {
			secrets = append(secrets, ref.Name)
		}
	}
	// Secrets are released first, because after a crash only a config leads back here.
	if err := u.holdSecrets(ctx, pass, namespace, secrets); err != nil {
		return err
	}
	for _, config := range idle {
		if err := u.hold(ctx, config, false); err != nil {
			return err
		}
	}
	return nil
}

func (u *usage) holdSecrets(ctx context.Context, pass *watch.Pass, namespace string, names []string) error {
	secrets, err := pass.List(ctx, u.targets.Local(target.SecretKind, namespace), watch.Query{Match: func(secret *unstructured.Unstructured) bool {
		return slices.Contains(names, secret.GetName()) || controllerutil.ContainsFinalizer(secret, inUseFinalizer)
	}})
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		if err := u.hold(ctx, secret.DeepCopy(), slices.Contains(names, secret.GetName())); err != nil {
			return err
		}
	}
	return nil
}

func (u *usage) hold(ctx context.Context, object client.Object, inUse bool) error {
	if controllerutil.ContainsFinalizer(object, inUseFinalizer) == inUse || inUse && object.GetDeletionTimestamp() != nil {
		return nil
	}
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if inUse {
		controllerutil.AddFinalizer(object, inUseFinalizer)
	} else {
		controllerutil.RemoveFinalizer(object, inUseFinalizer)
	}
	return client.IgnoreNotFound(u.client.Patch(ctx, object, patch))
}
