//go:build e2e

package composite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

type object = unstructured.Unstructured

// world is a test's own namespace and API group. In its manifests, $NAME stands
// for the namespace and $GROUP for the group.
type world struct {
	*testing.T
	name, group, dir string
	definitions      []*object
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, name: uniqueName("xr"), dir: t.TempDir()}
	w.group = w.name + ".example.org"
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAME}}`)
	return w
}

// deployedWorld is served by the installed Deployment.
func deployedWorld(t *testing.T) *world {
	w := &world{T: t, name: deployed, group: uniqueName("xr") + ".example.org"}
	t.Cleanup(w.removeDefinitions)
	return w
}

func (w *world) expand(text string) string {
	return strings.NewReplacer("$NAME", w.name, "$GROUP", w.group, "fnpipe-system", install.System).Replace(text)
}

// apply applies manifests and returns the last. What is cluster-scoped goes when the test ends.
func (w *world) apply(manifests string) (o *object) {
	w.Helper()
	for manifest := range strings.SplitSeq(w.expand(manifests), "\n---\n") {
		o = &object{}
		must(w, yaml.Unmarshal([]byte(manifest), o))
		w.applyObject(o)
	}
	return o
}

func (w *world) applyObject(o *object) {
	w.Helper()
	definition := o.GetKind() == "CompositeResourceDefinition"
	if definition {
		o.SetLabels(map[string]string{servedBy: w.name})
	}
	var err error
	e2e.Eventually(w, func() error {
		err = install.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test"), client.ForceOwnership)
		if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	must(w, err)
	if definition {
		w.definitions = append(w.definitions, o)
	} else if o.GetNamespace() == "" && o.GetKind() != "ClusterRole" { // Those go with the install.
		w.Cleanup(func() { _ = install.Delete(context.Background(), o) })
	}
}

// removeDefinitions also checks, in every test, that composite resources and then their definition can go.
func (w *world) removeDefinitions() {
	for _, d := range w.definitions {
		// This fails where the kind was never served, or is gone.
		_ = deleteComposites(d)
	}
	for _, d := range w.definitions {
		w.delete(d)
	}
	w.awaitGone(w.definitions...)
	w.definitions = nil
}

// deleteComposites names the resource itself, since a mapper may remember an earlier definition.
func deleteComposites(d *object) error {
	var typed cluster.CompositeResourceDefinition
	resources, err := dynamic.NewForConfig(install.Config)
	if err := errors.Join(err, install.Get(context.Background(), client.ObjectKeyFromObject(d), &typed)); err != nil {
		return err
	}
	version := typed.Spec.Versions[slices.IndexFunc(typed.Spec.Versions, func(v cluster.DefinitionVersion) bool { return v.Referenceable })]
	composites := resources.Resource(schema.GroupVersionResource{Group: typed.Spec.Group, Version: version.Name, Resource: typed.Spec.Names.Plural})
	list, err := composites.List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, o := range list.Items {
		err = errors.Join(err, composites.Namespace(o.GetNamespace()).Delete(context.Background(), o.GetName(), metav1.DeleteOptions{}))
	}
	return err
}

// grant gives the controller every right to some resources.
func (w *world) grant(group string, resources ...string) {
	w.Helper()
	list, _ := json.Marshal(resources)
	w.apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %s, labels: {fnpipe.dev/aggregate-to: fnpipe-system-controller}}
rules: [{apiGroups: [%q], resources: %s, verbs: ["*"]}]`, uniqueName("fnpipe-system-grant"), group, list))
}

// define defines the kind Thing, whose spec takes anything and whose status has a value.
func (w *world) define(scope string) *object {
	w.grant(w.group, "*")
	w.grant("", "configmaps")
	return w.apply(fmt.Sprintf(thingDefinition, scope))
}

// prelude gives a template $xr, and these: "map" NAME VALUE, a ready ConfigMap; "value" VALUE, the XR's status.
const prelude = `{{ $xr := .observed.composite.resource }}
{{ define "map" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ index . 0 }}
  namespace: $NAME
  annotations: { {{ setResourceNameAnnotation (index . 0) }}, gotemplating.fn.crossplane.io/ready: "True" }
data: {value: {{ index . 1 | quote }} }
{{ end }}
{{ define "value" }}
---
{apiVersion: $GROUP/v1, kind: Thing, status: {value: {{ toJson . }} } }
{{ end }}
`

// step returns a step that runs a template. more has further fields of the step, each after a comma.
func step(template, ttl, more string) string {
	text, _ := json.Marshal(prelude + template)
	return fmt.Sprintf(`{step: template, functionRef: {name: function-go-templating}, input: {apiVersion: gotemplating.fn.crossplane.io/v1beta1,
  kind: GoTemplate, source: Inline, ttl: %s, inline: {template: %s}}%s}`, ttl, text, more)
}

// never is a TTL that leaves it to a watch to start each pass.
const never = "1h"

// compose gives Things a Composition. more has further fields of its spec, each after a comma.
func (w *world) compose(more string, steps ...string) {
	w.Helper()
	w.apply(w.compositionText(more, steps...))
}

func (*world) compositionText(more string, steps ...string) string {
	return fmt.Sprintf(`{apiVersion: fnpipe.dev/v1alpha1, kind: Composition, metadata: {name: $GROUP},
  spec: {compositeTypeRef: {apiVersion: $GROUP/v1, kind: Thing}, pipeline: [%s]%s}}`, strings.Join(steps, ", "), more)
}

func (w *world) thing(name, spec string) *object {
	w.Helper()
	return w.apply(fmt.Sprintf(`{apiVersion: $GROUP/v1, kind: Thing, metadata: {name: %s, namespace: $NAME}, spec: %s}`, name, spec))
}

func (w *world) ref(apiVersion, kind, name string) *object {
	return &object{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": w.name, "name": name}}}
}

func (w *world) configMap(name string) *object { return w.ref("v1", "ConfigMap", name) }

func (w *world) patch(o *object, patch string) {
	w.Helper()
	body, err := yaml.YAMLToJSON([]byte(w.expand(patch)))
	must(w, err)
	must(w, install.Patch(context.Background(), o.DeepCopy(), client.RawPatch(types.MergePatchType, body)))
}

func (w *world) delete(o *object, options ...client.DeleteOption) {
	w.Helper()
	must(w, client.IgnoreNotFound(install.Delete(context.Background(), o.DeepCopy(), options...)))
}

func (w *world) list(apiVersion, kind string, options ...client.ListOption) []object {
	w.Helper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	must(w, install.List(context.Background(), list, append(options, client.InNamespace(w.name))...))
	return list.Items
}

// read fills in a JSONPath template from the object as it is now.
func read(o *object, template string) (string, error) {
	live := o.DeepCopy()
	if err := install.Get(context.Background(), client.ObjectKeyFromObject(o), live); err != nil {
		return "", err
	}
	path := jsonpath.New("").AllowMissingKeys(true)
	if err := path.Parse(template); err != nil {
		return "", err
	}
	var text strings.Builder
	err := path.Execute(&text, live.Object)
	return text.String(), err
}

func (w *world) get(o *object, template string) string {
	w.Helper()
	text, err := read(o, template)
	must(w, err)
	return text
}

func (w *world) expect(o *object, template, want string) {
	w.Helper()
	if got := w.get(o, template); got != w.expand(want) {
		w.Fatalf("%s of %s %s is %q, want %q", template, o.GetKind(), o.GetName(), got, want)
	}
}

func (w *world) awaitThat(o *object, template, want string, holds func(got string) bool) {
	w.Helper()
	e2e.Eventually(w, func() error {
		got, err := read(o, template)
		if err == nil && !holds(got) {
			conditions, _ := read(o, "{.status.conditions}")
			err = fmt.Errorf("%s of %s %s is %q, want %q; %s", template, o.GetKind(), o.GetName(), got, want, conditions)
		}
		return err
	})
}

func (w *world) await(o *object, template, want string) {
	w.Helper()
	w.awaitThat(o, template, want, func(got string) bool { return got == w.expand(want) })
}

// awaitCondition waits for a condition with a status, and the parts in its reason or message.
func (w *world) awaitCondition(o *object, conditionType, status string, parts ...string) {
	w.Helper()
	template := fmt.Sprintf(`{range .status.conditions[?(@.type==%q)]}{.status} {.reason} {.message}{end}`, conditionType)
	w.awaitThat(o, template, fmt.Sprint(status, parts), func(got string) bool {
		return strings.HasPrefix(got, status) && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got, w.expand(part)) })
	})
}

func (w *world) awaitGone(objects ...*object) {
	w.Helper()
	for _, o := range objects {
		e2e.Eventually(w, func() error { return absent(o) })
	}
}

func absent(o *object) error {
	text, err := read(o, "{.metadata.finalizers} {.status.conditions}")
	if err == nil {
		return fmt.Errorf("%s %s exists: %s", o.GetKind(), o.GetName(), text)
	}
	return client.IgnoreNotFound(err)
}

func (w *world) awaitEvent(part string) {
	w.Helper()
	e2e.Eventually(w, func() error {
		if !slices.ContainsFunc(w.list("v1", "Event"), func(e object) bool { return strings.Contains(fmt.Sprint(e.Object["message"]), part) }) {
			return fmt.Errorf("no event says %q", part)
		}
		return nil
	})
}
