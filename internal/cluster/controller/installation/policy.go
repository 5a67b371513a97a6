package installation

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
)

//go:embed policy.yaml
var policy string

// protector keeps an admission policy for just as long as there are definitions or Objects.
// Their finalizers need the controller, so without it a deletion of their CRDs could only hang.
type protector struct {
	client    client.Client
	manifests string
	// inForce is nil until this process has applied or deleted the policy.
	inForce *bool
}

// Protect has the API server refuse to delete the CRDs and an install's namespaces while they are in use.
func Protect(mgr manager.Manager, namespace, functionNamespace string) error {
	p := &protector{client: mgr.GetClient(), manifests: strings.NewReplacer("$SYSTEM", namespace, "$FUNCTIONS", functionNamespace).Replace(policy)}
	theRequest := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	comesOrGoes := builder.WithPredicates(predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }})
	return builder.ControllerManagedBy(mgr).Named("installation").
		Watches(&cluster.CompositeResourceDefinition{}, theRequest, comesOrGoes).
		Watches(&cluster.Object{}, theRequest, comesOrGoes).
		WatchesMetadata(crdMetadata(), theRequest, comesOrGoes).
		WithOptions(outcome.Options(1)).Complete(p)
}

func (p *protector) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	wanted, err := p.inUse(ctx)
	if err != nil || p.inForce != nil && *p.inForce == wanted {
		return reconcile.Result{}, err
	}
	p.inForce = nil
	for manifest := range strings.SplitSeq(p.manifests, "\n---\n") {
		if err := p.write(ctx, manifest, wanted); err != nil {
			return reconcile.Result{}, fmt.Errorf("cannot keep the policy that protects the CRDs: %w", err)
		}
	}
	p.inForce = &wanted
	log.FromContext(ctx).Info("set the protection of the CRDs and namespaces", "protected", wanted)
	return reconcile.Result{}, nil
}

func (p *protector) inUse(ctx context.Context) (bool, error) {
	var definitions cluster.CompositeResourceDefinitionList
	var objects cluster.ObjectList
	for name, list := range map[string]client.ObjectList{Definitions: &definitions, Objects: &objects} {
		// Once a CRD is gone, its informer keeps whatever it last heard.
		if err := p.client.Get(ctx, client.ObjectKey{Name: name}, crdMetadata()); client.IgnoreNotFound(err) != nil {
			return false, err
		} else if err != nil {
			continue
		}
		if err := p.client.List(ctx, list, client.Limit(1), client.UnsafeDisableDeepCopy); err != nil {
			return false, err
		}
	}
	return len(definitions.Items)+len(objects.Items) > 0, nil
}

func (p *protector) write(ctx context.Context, manifest string, wanted bool) error {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		return err
	}
	if !wanted {
		return client.IgnoreNotFound(p.client.Delete(ctx, o))
	}
	return p.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("fnpipe.dev/installation"), client.ForceOwnership)
}
