// Package migrate converts the manifests of Crossplane and provider-kubernetes to
// fnpipe's kinds. It drops nothing: what has no counterpart stays, and gets a note.
package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// ErrNeedsNamespace is the failure to convert a cluster-scoped kind whose counterpart is namespaced.
var ErrNeedsNamespace = errors.New("is cluster-scoped, but fnpipe's is namespaced")

// Note is something about one manifest that is left for its owner to settle.
type Note struct {
	// Position is "file:line".
	Position, Text string
}

// Result is what a conversion did.
type Result struct {
	// Converted are the resources that were edited.
	Converted []*resource.Resource
	Notes     []Note
}

// specFields has the fields of each of our kinds' specs.
var specFields = map[string]string{
	crossplane.DefinitionKind: "connectionSecretKeys conversion defaultCompositionRef defaultCompositionRevisionSelector defaultCompositionUpdatePolicy " +
		"enforcedCompositionRef group metadata names scope versions",
	crossplane.CompositionKind: "compositeTypeRef mode pipeline resourceRemoval revisionHistoryLimit rollout writeConnectionSecretsToNamespace",
	crossplane.FunctionKind:    "package",
	objectKind: "connectionDetails deletionPolicy forProvider managementPolicies providerConfigRef readiness references " +
		"secretData watch writeConnectionSecretToRef",
	collectionKind:    "maxMembers objectTemplate observeObjects providerConfigRef",
	configKind:        "credentials",
	clusterConfigKind: "allowedNamespaces credentials targetNamespaces",
}

// advice says more about some of the fields that have no counterpart.
var advice = map[string]string{
	"claimNames":         "there are no claims; use a namespaced XR",
	"runtimeConfigRef":   "a FunctionConfig says how a function runs",
	"packagePullSecrets": "a FunctionConfig says how a function runs",
	"identity":           "only the kubeconfig's own credentials are used",
}

type converter struct {
	Result
	// namespace is for the Objects and collections that were cluster-scoped.
	namespace string
	// current is the resource that notes are about.
	current *resource.Resource
	// users has the namespaces that use each ClusterProviderConfig.
	users map[string][]string
	errs  []error
}

// Manifests edits each resource that has a counterpart. namespace, which may be
// empty, is for the Objects and collections that were cluster-scoped.
func Manifests(resources []*resource.Resource, namespace string) (Result, error) {
	c := &converter{namespace: namespace, users: map[string][]string{}}
	for _, c.current = range resources {
		if c.convert(c.current.Root) {
			c.Converted = append(c.Converted, c.current)
		}
	}
	for _, c.current = range c.Converted {
		if c.current.Kind() == clusterConfigKind {
			c.allowUsers(c.current.Root)
		}
	}
	return c.Result, errors.Join(c.errs...)
}

func groupOf(n *yamltree.Node) string {
	group, _, _ := strings.Cut(n.Get("apiVersion").Text(), "/")
	return group
}

func (c *converter) convert(n *yamltree.Node) (converted bool) {
	switch group, kind := groupOf(n), n.Get("kind").Text(); {
	case group == crossplane.APIExtensionsGroup && kind == crossplane.DefinitionKind:
		c.definition(n)
	case group == crossplane.APIExtensionsGroup && kind == crossplane.CompositionKind:
		if n.Get("spec", "pipeline").Len() == 0 {
			c.notef(n, "kept, since it has no pipeline; first convert it from the Resources mode")
			return false
		}
		c.pipeline(n.Edit("spec", "pipeline"))
	case group == crossplane.APIExtensionsGroup && kind == crossplane.EnvironmentKind,
		group == crossplane.PackageGroup && kind == crossplane.FunctionKind:
	case isProviderKind(n):
		c.providerKind(n)
	default:
		return false
	}
	n.SetString("apiVersion", crossplane.OwnAPIVersion)
	known := strings.Fields(specFields[n.Get("kind").Text()])
	for field, value := range n.Get("spec").Entries() {
		if !slices.Contains(known, field) {
			c.notef(value, "remove spec.%s, which has no counterpart%s", field, strings.TrimSuffix(": "+advice[field], ": "))
		}
	}
	return true
}

func (c *converter) definition(n *yamltree.Node) {
	spec := n.Edit("spec")
	if spec.Kind() != yamltree.Mapping {
		return
	}
	// The default differs between the two apiVersions.
	if n.Get("apiVersion").Text() == crossplane.APIExtensionsGroup+"/v1" && spec.Get("scope").Text() == "" {
		setAfter(spec, "group", "scope", yamltree.String(crossplane.ScopeLegacyCluster))
	}
}

// setAfter sets a key, which goes after another if it is new.
func setAfter(mapping *yamltree.Node, other, key string, value *yamltree.Node) {
	if mapping.Get(key) == nil {
		mapping.AddAfter(other, key, value)
	} else {
		mapping.Set(key, value)
	}
}

func (c *converter) position(at *yamltree.Node) string {
	if at.Line() == 0 {
		return c.current.Position()
	}
	return fmt.Sprintf("%s:%d", c.current.File(), at.Line())
}

func (c *converter) notef(at *yamltree.Node, format string, args ...any) {
	c.Notes = append(c.Notes, Note{Position: c.position(at), Text: c.current.String() + ": " + fmt.Sprintf(format, args...)})
}
