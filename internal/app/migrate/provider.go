package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// The groups of provider-kubernetes, whose first has only cluster-scoped kinds, and its kinds.
const (
	providerGroup           = "kubernetes.crossplane.io"
	namespacedProviderGroup = "kubernetes.m.crossplane.io"

	objectKind        = "Object"
	collectionKind    = "ObservedObjectCollection"
	configKind        = "ProviderConfig"
	clusterConfigKind = "ClusterProviderConfig"
)

// oldPolicies spells the managementPolicy of the first Object as managementPolicies.
var oldPolicies = map[string]string{
	"Default": "*", "Observe": "Observe", "ObserveCreateUpdate": "Observe Create Update", "ObserveDelete": "Observe Delete",
}

func isProviderKind(n *yamltree.Node) bool {
	group := groupOf(n)
	return (group == providerGroup || group == namespacedProviderGroup) &&
		slices.Contains([]string{objectKind, collectionKind, configKind, clusterConfigKind}, n.Get("kind").Text())
}

// retarget converts a manifest's or a reference's apiVersion and kind.
func retarget(n *yamltree.Node) {
	if groupOf(n) == providerGroup && n.Get("kind").Text() == configKind {
		n.SetString("kind", clusterConfigKind)
	}
	n.SetString("apiVersion", crossplane.OwnAPIVersion)
}

func (c *converter) providerKind(n *yamltree.Node) {
	wasClusterScoped, kind := groupOf(n) == providerGroup, n.Get("kind").Text()
	retarget(n)
	spec := n.Edit("spec")
	if kind == configKind || kind == clusterConfigKind {
		c.credentials(n, spec.Get("credentials"))
		return
	}
	if wasClusterScoped {
		c.place(n)
	}
	if spec.Kind() != yamltree.Mapping {
		return
	}
	namespace := n.Get("metadata", "namespace").Text()
	c.configRef(spec, namespace, wasClusterScoped)
	managementPolicies(spec)
	for i := range spec.Get("references").Items() {
		for _, field := range []string{"dependsOn", "patchesFrom"} {
			// The kind defaults to Object.
			if group := groupOf(spec.Get("references").Item(i).Get(field)); group == providerGroup || group == namespacedProviderGroup {
				retarget(spec.Edit("references").EditItem(i).Edit(field))
			}
		}
	}
	if elsewhere := spec.Get("writeConnectionSecretToRef", "namespace"); elsewhere != nil && elsewhere.Text() == namespace {
		spec.Edit("writeConnectionSecretToRef").Delete("namespace")
	} else if elsewhere != nil {
		c.notef(elsewhere, "remove writeConnectionSecretToRef.namespace: the Secret can only be in the Object's own")
	}
}

func (c *converter) place(n *yamltree.Node) {
	if c.namespace == "" {
		c.errs = append(c.errs, fmt.Errorf("%s: this %s %w", c.position(n), n.Get("kind").Text(), ErrNeedsNamespace))
		return
	}
	if n.Get("metadata").IsNull() {
		setAfter(n, "kind", "metadata", yamltree.Map())
	}
	if metadata, err := n.EnsureMap("metadata"); err != nil {
		c.errs = append(c.errs, fmt.Errorf("%s: %w", c.position(n), err))
	} else {
		setAfter(metadata, "name", "namespace", yamltree.String(c.namespace))
	}
}

// configRef writes out provider-kubernetes's defaults. Ours differ: with no reference, an Object acts on its own namespace.
func (c *converter) configRef(spec *yamltree.Node, namespace string, wasClusterScoped bool) {
	ref, err := spec.EnsureMap("providerConfigRef")
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("%s: %w", c.position(spec), err))
		return
	}
	if ref.Get("name").Text() == "" {
		ref.SetString("name", cmp.Or(spec.Get("providerRef", "name").Text(), "default"))
	}
	if wasClusterScoped || ref.Get("kind").Text() == "" {
		ref.SetString("kind", clusterConfigKind)
	}
	if name := ref.Get("name").Text(); ref.Get("kind").Text() == clusterConfigKind && namespace != "" {
		c.users[name] = append(c.users[name], namespace)
	}
}

func managementPolicies(spec *yamltree.Node) {
	actions, known := oldPolicies[spec.Get("managementPolicy").Text()]
	if !known || spec.Get("managementPolicies") != nil {
		return
	}
	list := yamltree.List()
	for action := range strings.FieldsSeq(actions) {
		list.Append(yamltree.String(action))
	}
	spec.RenameKey("managementPolicy", "managementPolicies")
	spec.Set("managementPolicies", list)
}

func (c *converter) credentials(config, credentials *yamltree.Node) {
	namespaced := config.Get("kind").Text() == configKind
	own, secret := config.Get("metadata", "namespace").Text(), credentials.Get("secretRef", "namespace")
	switch source := credentials.Get("source"); {
	case source.Text() != "Secret" && source.Text() != "InjectedIdentity":
		c.notef(source, "the source %q has no counterpart; put a kubeconfig in a Secret", source.Text())
	case namespaced && source.Text() == "InjectedIdentity":
		c.notef(source, "only a ClusterProviderConfig can lend the controller's identity")
	case namespaced && own != "" && cmp.Or(secret.Text(), own) != own:
		c.notef(secret, "a ProviderConfig can use only a Secret of its own namespace")
	}
}

// allowUsers opens a ClusterProviderConfig only to the namespaces that are seen to use it.
func (c *converter) allowUsers(config *yamltree.Node) {
	users := slices.Compact(slices.Sorted(slices.Values(c.users[config.Get("metadata", "name").Text()])))
	spec := config.Edit("spec")
	if len(users) == 0 || spec.Kind() != yamltree.Mapping {
		c.notef(config, "no namespace may use it until you list some in spec.allowedNamespaces")
		return
	}
	list := yamltree.List()
	for _, namespace := range users {
		list.Append(yamltree.String(namespace))
	}
	spec.Set("allowedNamespaces", list)
	c.notef(config, "only %s may use it; add any others to spec.allowedNamespaces", strings.Join(users, ", "))
}
