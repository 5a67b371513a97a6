package target

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// SecretKind is the kind Secret.
var SecretKind = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}

// Resolver finds targets. Reconcilers that share one share their informers.
type Resolver struct {
	local   *watch.Cluster
	remotes remotes
}

// NewResolver returns a resolver for a controller that runs in the given cluster.
func NewResolver(local *watch.Cluster) *Resolver { return &Resolver{local: local} }

// Home returns what a namespace reaches without a config: itself.
func (r *Resolver) Home(namespace string) Target {
	return Target{cluster: r.local, home: namespace, namespaces: []string{namespace}, Local: true}
}

// Local returns a source in the controller's cluster, for the controller's own use.
func (r *Resolver) Local(kind schema.GroupVersionKind, namespace string) watch.Source {
	return watch.Source{Cluster: r.local, Kind: kind, Namespace: namespace}
}

// Resolve returns what a namespace reaches with a config, which may be nil. It
// reads through the pass, so a changed grant or kubeconfig takes effect at once.
func (r *Resolver) Resolve(ctx context.Context, pass *watch.Pass, namespace string, ref *cluster.ProviderConfigReference) (Target, error) {
	if ref == nil {
		return r.Home(namespace), nil
	}
	t := Target{home: namespace, grant: ref.Kind + " " + ref.Name}
	spec, err := r.grant(ctx, pass, namespace, ref)
	if err != nil {
		return Target{}, fmt.Errorf("%s: %w", t.grant, err)
	}
	t.namespaces = spec.TargetNamespaces
	if spec.Credentials.Source == cluster.CredentialsInjectedIdentity {
		t.cluster, t.Local = r.local, true
	} else if t.cluster, err = r.remote(ctx, pass, spec.Credentials.SecretRef); err != nil {
		return Target{}, fmt.Errorf("%s: %w", t.grant, err)
	}
	return t, nil
}

// grant reads a config of either kind, and checks that the namespace may use it.
func (r *Resolver) grant(ctx context.Context, pass *watch.Pass, namespace string, ref *cluster.ProviderConfigReference) (cluster.ClusterProviderConfigSpec, error) {
	source := r.Local(cluster.GroupVersion.WithKind(cluster.ProviderConfigKind), namespace)
	byAdministrator := ref.Kind == cluster.ClusterProviderConfigKind
	if byAdministrator {
		source = r.Local(cluster.GroupVersion.WithKind(ref.Kind), "")
	}
	var config cluster.ClusterProviderConfig
	found, err := pass.Get(ctx, source, ref.Name)
	if err != nil {
		return config.Spec, err
	}
	if found == nil {
		return config.Spec, outcome.Blocked(outcome.BadConfig, "it does not exist")
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &config); err != nil {
		return config.Spec, err
	}
	if byAdministrator {
		return config.Spec, checkAllowed(config.Spec, namespace)
	}
	return confine(config.Spec.Credentials, namespace)
}

func checkAllowed(spec cluster.ClusterProviderConfigSpec, namespace string) error {
	if slices.Contains(spec.AllowedNamespaces, namespace) || slices.Contains(spec.AllowedNamespaces, "*") {
		return nil
	}
	return outcome.Blocked(outcome.AccessDenied, "an administrator must add namespace %s to its spec.allowedNamespaces", namespace)
}

// confine limits a tenant's own config to a Secret of the tenant's.
func confine(credentials cluster.ProviderCredentials, namespace string) (spec cluster.ClusterProviderConfigSpec, err error) {
	ref := credentials.SecretRef
	if credentials.Source != cluster.CredentialsSecret || ref == nil || cmp.Or(ref.Namespace, namespace) != namespace {
		return spec, outcome.Blocked(outcome.AccessDenied, "its credentials must be a Secret in namespace %s", namespace)
	}
	ref.Namespace = namespace
	return cluster.ClusterProviderConfigSpec{Credentials: credentials}, nil
}

func (r *Resolver) remote(ctx context.Context, pass *watch.Pass, ref *cluster.KubeconfigReference) (*watch.Cluster, error) {
	if ref == nil || ref.Namespace == "" {
		return nil, outcome.Blocked(outcome.BadConfig, "it needs a secretRef with a namespace")
	}
	secret, err := pass.Get(ctx, r.Local(SecretKind, ref.Namespace), ref.Name)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, outcome.Blocked(outcome.BadConfig, "Secret %s/%s does not exist", ref.Namespace, ref.Name)
	}
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", ref.Key)
	kubeconfig, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(kubeconfig) == 0 {
		return nil, outcome.Blocked(outcome.BadConfig, "Secret %s/%s has nothing under the key %s", ref.Namespace, ref.Name, ref.Key)
	}
	remote, err := r.remotes.get(kubeconfig)
	if err != nil {
		return nil, outcome.Blocked(outcome.BadConfig, "the kubeconfig in Secret %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	return remote, nil
}
