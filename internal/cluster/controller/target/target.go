// Package target decides which cluster an Object or a collection acts on, and
// how much of it they reach. Everything that they read or write at a tenant's
// word passes through a [Target].
package target

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// Target is the part of a cluster that one tenant reaches.
type Target struct {
	cluster *watch.Cluster
	// home is the tenant's namespace.
	home string
	// namespaces is nil if the whole cluster is in reach.
	namespaces []string
	// grant names the config in use, and is empty without one.
	grant string
	// Local says that the controller acts as itself, in its own cluster.
	Local bool
}

// Source returns where objects of a kind are found. An empty namespace is the
// tenant's, and a cluster-scoped kind ignores it.
func (t Target) Source(kind schema.GroupVersionKind, namespace string) (watch.Source, error) {
	namespaced, err := t.cluster.Namespaced(kind)
	if err != nil {
		return watch.Source{}, Explain(err)
	}
	source := watch.Source{Cluster: t.cluster, Kind: kind}
	if namespaced {
		source.Namespace = cmp.Or(namespace, t.home)
	}
	if t.namespaces == nil || namespaced && slices.Contains(t.namespaces, source.Namespace) {
		return source, nil
	}
	what := source.String()
	if !namespaced {
		what += " is cluster-scoped, and"
	}
	if t.grant == "" {
		return watch.Source{}, outcome.Blocked(outcome.AccessDenied,
			"%s is outside namespace %s: name a ProviderConfig or ClusterProviderConfig in spec.providerConfigRef", what, t.home)
	}
	return watch.Source{}, outcome.Blocked(outcome.AccessDenied, "%s is outside the namespaces that %s reaches (%s)", what, t.grant, strings.Join(t.namespaces, ", "))
}

// Sources is [Target.Source], except that an empty namespace is every one in reach.
func (t Target) Sources(kind schema.GroupVersionKind, namespace string) ([]watch.Source, error) {
	if namespace != "" || t.namespaces == nil {
		source, err := t.Source(kind, namespace)
		if namespace == "" {
			source.Namespace = ""
		}
		return []watch.Source{source}, err
	}
	sources := make([]watch.Source, len(t.namespaces))
	for i, namespace := range t.namespaces {
		var err error
		if sources[i], err = t.Source(kind, namespace); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// CheckWrite refuses, without a grant, the kinds that Kubernetes' own "edit" role
// cannot write. They reach past a namespace or lift its limits: one RoleBinding
// to cluster-admin lets a tenant relabel the namespace and run privileged pods.
func (t Target) CheckWrite(kind schema.GroupVersionKind) error {
	if t.grant != "" {
		return nil
	}
	// Discovery also knows each kind in lower case.
	switch strings.ToLower(kind.GroupKind().String()) {
	case "role.rbac.authorization.k8s.io", "rolebinding.rbac.authorization.k8s.io",
		"resourcequota", "limitrange", "endpoints", "endpointslice.discovery.k8s.io":
		return outcome.Blocked(outcome.AccessDenied, "writing a %s can widen a namespace's access, so it needs a ProviderConfig or ClusterProviderConfig in spec.providerConfigRef", kind.Kind)
	}
	return nil
}

// GuardsSecrets reports whether the kind is Secret, and only the controller's own rights would
// reach it. The controller needs those for credentials, and they are not a tenant's to borrow.
func (t Target) GuardsSecrets(kind schema.GroupVersionKind) bool {
	return t.grant == "" && kind.Group == "" && strings.EqualFold(kind.Kind, SecretKind.Kind)
}

// CheckSearch refuses a search among Secrets without a grant.
func (t Target) CheckSearch(kind schema.GroupVersionKind) error {
	if t.GuardsSecrets(kind) {
		return outcome.Blocked(outcome.AccessDenied, "a collection reads Secrets only with a ProviderConfig or ClusterProviderConfig in spec.providerConfigRef")
	}
	return nil
}

// Explain marks an error from a cluster as Unreachable, unless it is the API server's answer.
func Explain(err error) error {
	var answer apierrors.APIStatus
	if err == nil || errors.As(err, &answer) || meta.IsNoMatchError(err) {
		return err
	}
	return outcome.Because(outcome.Unreachable, err)
}
