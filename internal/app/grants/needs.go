package grants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

const clusterConfigKind = "ClusterProviderConfig"

var (
	toWatch = []string{"list", "watch"}
	// toManage also gives the order of every rule's verbs.
	toManage = []string{"get", "list", "watch", "create", "patch", "delete"}
)

// needs collects the verbs of one definition, by kind.
type needs struct {
	*files
	verbs map[groupKind][]string
	// mentioned has each kind that is needed, or that a composed resource refers to.
	mentioned map[string]bool
	warned    map[string]bool
	warn      func(format string, args ...any)
}

func newNeeds(f *files, warn func(string, ...any)) *needs {
	return &needs{files: f, verbs: map[groupKind][]string{}, mentioned: map[string]bool{}, warned: map[string]bool{}, warn: warn}
}

func (n *needs) warnOnce(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !n.warned[message] {
		n.warned[message] = true
		n.warn("%s", message)
	}
}

func (n *needs) add(id object.Identity, verbs ...string) {
	n.mentioned[id.Kind] = true
	kind := groupKind{id.Group(), id.Kind}
	switch kind {
	case groupKind{"", "Secret"}, groupKind{crossplane.OwnGroup, "Object"}, groupKind{crossplane.OwnGroup, "ObservedObjectCollection"}:
		return // The install grants these.
	}
	if id.APIVersion != "" && id.Kind != "" {
		n.verbs[kind] = slices.DeleteFunc(slices.Clone(toManage), func(verb string) bool {
			return !slices.Contains(verbs, verb) && !slices.Contains(n.verbs[kind], verb)
		})
	}
}

func (n *needs) addComposed(o *structpb.Struct) {
	eachText(structpb.NewStructValue(o), "", func(key, text string) {
		if key == "kind" {
			n.mentioned[text] = true
		}
	})
	n.add(object.Identify(o), toManage...)
	n.addBehind(o)
}

// addBehind adds what an Object or a collection reaches with the controller's own rights.
func (n *needs) addBehind(o *structpb.Struct) {
	spec := object.Child(o, "spec")
	switch id := object.Identify(o); {
	case id.Group() != crossplane.OwnGroup:
	case id.Kind == "Object":
		for _, reference := range object.Items(spec, "references") {
			n.addReferent(object.Child(reference.GetStructValue(), "dependsOn"))
			n.addReferent(object.Child(reference.GetStructValue(), "patchesFrom"))
		}
		if !n.actsAsController(spec) {
			return
		}
		for _, detail := range object.Items(spec, "connectionDetails") {
			n.addReferent(detail.GetStructValue())
		}
		manifest := object.Child(spec, "forProvider", "manifest")
		n.add(object.Identify(manifest), verbsOfObject(spec)...)
		n.addBehind(manifest)
	case id.Kind == "ObservedObjectCollection" && n.actsAsController(spec):
		observed := object.Child(spec, "observeObjects")
		n.addReferent(observed)
		if root := object.Child(observed, "ownedBy"); root != nil {
			n.addReferent(root)
			for _, owner := range usualOwners(object.Referent(observed)) {
				n.add(owner, toWatch...)
			}
		}
	}
}

func (n *needs) addReferent(ref *structpb.Struct) { n.add(object.Referent(ref), toWatch...) }

func (n *needs) actsAsController(spec *structpb.Struct) bool {
	ref := object.Child(spec, "providerConfigRef")
	if object.Text(ref, "kind") != clusterConfigKind {
		return ref == nil
	}
	name := object.Text(ref, "name")
	if n.sources[name] == "" {
		n.warnOnce("the role leaves out what is reached through the %s %s; if that lends the controller's identity, give it with --with", clusterConfigKind, name)
	}
	return n.sources[name] == "InjectedIdentity"
}

func verbsOfObject(spec *structpb.Struct) []string {
	allows := func(action string) bool {
		return object.Field(spec, "managementPolicies") == nil || slices.ContainsFunc(object.Items(spec, "managementPolicies"), func(policy *structpb.Value) bool {
			return policy.GetStringValue() == action || policy.GetStringValue() == "*"
		})
	}
	verbs := slices.Clone(toWatch)
	for action, verb := range map[string]string{"Create": "create", "Update": "patch", "Delete": "delete"} {
		if allows(action) {
			verbs = append(verbs, "get", verb)
		}
	}
	return verbs
}

// usualOwners returns the kinds through which a collection walks up from one of Kubernetes' workloads.
func usualOwners(id object.Identity) (owners []object.Identity) {
	add := func(apiVersion string, kinds ...string) {
		for _, kind := range kinds {
			owners = append(owners, object.Identity{APIVersion: apiVersion, Kind: kind})
		}
	}
	switch (groupKind{id.Group(), id.Kind}) {
	case groupKind{"", "Pod"}:
		add("apps/v1", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet")
		add("batch/v1", "Job", "CronJob")
	case groupKind{"apps", "ReplicaSet"}:
		add("apps/v1", "Deployment")
	case groupKind{"batch", "Job"}:
		add("batch/v1", "CronJob")
	}
	return owners
}

// plural follows English, as Kubernetes' own kinds do, unless a CRD says otherwise.
func (n *needs) plural(kind groupKind) string {
	if known := n.plurals[kind]; known != "" {
		return known
	}
	name := strings.ToLower(kind.kind)
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
	switch {
	case endsIn("endpoints"):
	case endsIn("s", "x", "ch", "sh"):
		name += "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		name = strings.TrimSuffix(name, "y") + "ies"
	default:
		name += "s"
	}
	if scope.Of(kind.group, kind.kind) == scope.Unknown && kind.group != crossplane.OwnGroup {
		n.warnOnce("the plural %s of %s.%s is a guess; give its CRD with --with", name, kind.kind, kind.group)
	}
	return name
}

// role has one rule for each group and set of verbs.
func (n *needs) role(d *crossplane.Definition, namespace string) (*structpb.Struct, error) {
	type key struct{ group, verbs string }
	resources := map[key][]string{}
	for _, kind := range slices.SortedFunc(maps.Keys(n.verbs), func(a, b groupKind) int { return cmp.Compare(a.kind+" "+a.group, b.kind+" "+b.group) }) {
		k := key{kind.group, strings.Join(n.verbs[kind], " ")}
		resources[k] = append(resources[k], n.plural(kind))
		if kind.group == "rbac.authorization.k8s.io" && slices.Contains(n.verbs[kind], "create") {
			n.warnOnce("Kubernetes lets the controller make a %s only if it has the rights that this gives, which the role leaves out", kind.kind)
		}
	}
	own := d.Spec.Names.Plural
	rules := []any{rule(d.Spec.Group, "list watch patch", own), rule(d.Spec.Group, "update", own+"/status", own+"/finalizers")}
	for _, k := range slices.SortedFunc(maps.Keys(resources), func(a, b key) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.verbs, b.verbs)) }) {
		rules = append(rules, rule(k.group, k.verbs, resources[k]...))
	}
	role, err := object.FromGo(map[string]any{
		"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": rules,
		"metadata": map[string]any{
			"name":   namespace + "-" + own + "." + d.Spec.Group,
			"labels": map[string]any{"fnpipe.dev/aggregate-to": namespace + "-controller"},
		},
	})
	return role.GetStructValue(), err
}

func rule(group, verbs string, resources ...string) any {
	list := func(items ...string) (all []any) {
		for _, item := range items {
			all = append(all, item)
		}
		return all
	}
	return map[string]any{"apiGroups": list(group), "resources": list(resources...), "verbs": list(strings.Fields(verbs)...)}
}
