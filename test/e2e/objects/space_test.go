//go:build e2e

package objects

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const (
	collectionKind = "ObservedObjectCollection"
	// live is the path of the resource in an Object's status.
	live   = "status.atProvider.manifest"
	absent = "<absent>"
)

var apiVersions = map[string]string{
	"Object": "fnpipe.dev/v1alpha1", collectionKind: "fnpipe.dev/v1alpha1",
	"ProviderConfig": "fnpipe.dev/v1alpha1", "ClusterProviderConfig": "fnpipe.dev/v1alpha1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1", "Deployment": "apps/v1", "ReplicaSet": "apps/v1", "Job": "batch/v1",
	"Role": "rbac.authorization.k8s.io/v1", "RoleBinding": "rbac.authorization.k8s.io/v1", "ClusterRoleBinding": "rbac.authorization.k8s.io/v1",
}

// space is a namespace of a cluster. Its methods name an object as KIND/NAME, and
// take YAML in which $NS is the namespace.
type space struct {
	client.Client
	t    *testing.T
	name string
}

// parallelSpace marks the test parallel and gives it a namespace.
func parallelSpace(t *testing.T) *space {
	t.Parallel()
	return newSpace(t)
}

func newSpace(t *testing.T) *space {
	t.Helper()
	s := &space{Client: admin, t: t}
	select {
	case s.name = <-namespaces:
	default:
		t.Fatal("raise namespaceCount")
	}
	s.apply("Namespace/"+s.name, "{}")
	return s
}

func (s *space) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *space) stub(id string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(id, "/")
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(cmp.Or(apiVersions[kind], "v1"))
	o.SetKind(kind)
	o.SetName(name)
	if kind != "Namespace" && kind != "CustomResourceDefinition" && !strings.HasPrefix(kind, "Cluster") {
		o.SetNamespace(s.name)
	}
	return o
}

func (s *space) json(text string) ([]byte, error) {
	return yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "$NS", s.name)))
}

func (s *space) tryApply(id, body string) error {
	text, err := s.json(body)
	if err != nil {
		return err
	}
	stub, o := s.stub(id), &unstructured.Unstructured{}
	if err := json.Unmarshal(text, &o.Object); err != nil {
		return err
	}
	o.SetGroupVersionKind(stub.GroupVersionKind())
	o.SetName(stub.GetName())
	o.SetNamespace(stub.GetNamespace())
	return s.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test"), client.ForceOwnership)
}

func (s *space) apply(id, body string) {
	s.t.Helper()
	s.must(s.tryApply(id, body))
}

func (s *space) tryPatch(id, body string) error {
	text, err := s.json(body)
	if err != nil {
		return err
	}
	return s.Patch(context.Background(), s.stub(id), client.RawPatch(types.MergePatchType, text))
}

func (s *space) patch(id, body string) {
	s.t.Helper()
	s.must(s.tryPatch(id, body))
}

func (s *space) delete(id string) {
	s.t.Helper()
	s.must(s.Delete(context.Background(), s.stub(id), client.PropagationPolicy("Background")))
}

func (s *space) tryGet(id string) (*unstructured.Unstructured, error) {
	o := s.stub(id)
	return o, s.Get(context.Background(), client.ObjectKeyFromObject(o), o)
}

func (s *space) get(id string) *unstructured.Unstructured {
	s.t.Helper()
	o, err := s.tryGet(id)
	s.must(err)
	return o
}

func (s *space) list(kind string, labels client.MatchingLabels) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(s.stub(kind + "/").GroupVersionKind())
	err := s.List(context.Background(), list, client.InNamespace(s.name), labels)
	return list.Items, err
}

// valueAt returns a field as text, or a condition as "STATUS REASON: MESSAGE".
func valueAt(o *unstructured.Unstructured, path string) string {
	if path != "Synced" && path != "Ready" {
		value, err := fieldpath.Parse(path).Lookup(o.Object)
		if err != nil {
			return absent
		}
		return fmt.Sprint(value)
	}
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range conditions {
		if c := item.(map[string]any); c["type"] == path && c["observedGeneration"] == o.GetGeneration() {
			return fmt.Sprintf("%s %s: %s", c["status"], c["reason"], c["message"])
		}
	}
	return absent
}

// expect waits for an object to have these paths and values. In a value, * is any text.
func (s *space) expect(id string, pairs ...string) {
	s.t.Helper()
	e2e.Eventually(s.t, func() error {
		o, err := s.tryGet(id)
		for i := 0; err == nil && i < len(pairs); i += 2 {
			pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pairs[i+1]), `\*`, ".*") + "$"
			if got := valueAt(o, pairs[i]); !regexp.MustCompile(pattern).MatchString(got) {
				err = fmt.Errorf("%s: %s is %q, want %q (Synced is %s)", id, pairs[i], got, pairs[i+1], valueAt(o, "Synced"))
			}
		}
		return err
	})
}

func (s *space) checkGone(id string) error {
	o, err := s.tryGet(id)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("%s exists (Synced is %s)", id, valueAt(o, "Synced")))
}

func (s *space) expectGone(id string) {
	s.t.Helper()
	e2e.Eventually(s.t, func() error { return s.checkGone(id) })
}

// expectMembers waits until a collection's members show just these values at a path.
func (s *space) expectMembers(collection, path string, want ...string) {
	s.t.Helper()
	e2e.Eventually(s.t, func() error {
		members, err := s.list("Object", client.MatchingLabels{cluster.MembershipLabel: collection})
		var got []string
		for _, member := range members {
			got = append(got, valueAt(&member, path))
		}
		if slices.Sort(got); err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("the members of %s have %s %q, want %q", collection, path, got, want)
		}
		return err
	})
}

// expectRest waits for a spell, longer than that between damped writes, in which
// the controller asks nothing about the namespace.
func (s *space) expectRest() {
	s.t.Helper()
	e2e.Eventually(s.t, func() error {
		before := len(s.requests(""))
		time.Sleep(1500 * time.Millisecond)
		if since := s.requests("")[before:]; len(since) > 0 {
			return fmt.Errorf("the controller is still making requests: %q", since)
		}
		return nil
	})
}

// requests returns the controller's requests for a resource of the namespace, such as "configmaps".
func (s *space) requests(resource string) []string {
	return requests.matching("/namespaces/" + s.name + "/" + resource)
}

// callsSince returns the requests about the namespace after the first count. It leaves
// out lists, which an informer may repeat whenever the API server ends its watch.
func (s *space) callsSince(count int) []string {
	return slices.DeleteFunc(s.requests("")[count:], func(request string) bool {
		_, below, _ := strings.Cut(request, s.name+"/")
		return strings.HasPrefix(request, "GET ") && !strings.Contains(below, "/")
	})
}

// expectNoWrites fails if the controller ever tried to change such a resource.
func (s *space) expectNoWrites(resource string) {
	s.t.Helper()
	for _, request := range s.requests(resource) {
		if !strings.HasPrefix(request, "GET ") {
			s.t.Errorf("the controller wrote: %s", request)
		}
	}
}

// wrap returns an Object's body: a manifest, and more entries for the spec.
func wrap(manifest string, spec ...string) string {
	return "{spec: {" + strings.Join(append(spec, "forProvider: {manifest: "+manifest+"}"), ", ") + "}}"
}

// configMap returns a manifest with the given entries.
func configMap(entries string) string { return "{apiVersion: v1, kind: ConfigMap, " + entries + "}" }

const observeOnly = "managementPolicies: [Observe]"

// inviting returns the metadata of a resource that an Object may take over.
func inviting(who string) string { return `metadata: {annotations: {fnpipe.dev/adopt: "` + who + `"}}` }
