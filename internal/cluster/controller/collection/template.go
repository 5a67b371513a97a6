package collection

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
)

// templateAnnotation has a hash of the template, which shows that a key has left it.
const templateAnnotation = "fnpipe.dev/template-hash"

// identity is all of a resource that its member's manifest has. The fields are in
// the order of the API server's encoding, so that manifests can be compared as bytes.
type identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	} `json:"metadata"`
}

func identify(resource *unstructured.Unstructured) identity {
	id := identity{APIVersion: resource.GetAPIVersion(), Kind: resource.GetKind()}
	id.Metadata.Name, id.Metadata.Namespace = resource.GetName(), resource.GetNamespace()
	return id
}

// memberName extends provider-kubernetes's seven digits, which collide in one
// collection of 10,000 out of six.
func (id identity) memberName(collection string) string {
	sum := sha256.Sum256([]byte(schema.FromAPIVersionAndKind(id.APIVersion, id.Kind).String() + "/" + id.Metadata.Namespace + "/" + id.Metadata.Name))
	return fmt.Sprintf("%s-%x", collection, sum[:8])
}

// template is a member without its name and manifest.
type template struct{ cluster.Object }

func newTemplate(c *cluster.ObservedObjectCollection) (*template, error) {
	given, path := c.Spec.ObjectTemplate.Metadata, field.NewPath("spec", "objectTemplate", "metadata")
	problems := append(metavalidation.ValidateLabels(given.Labels, path.Child("labels")), apivalidation.ValidateAnnotations(given.Annotations, path.Child("annotations"))...)
	if len(problems) > 0 {
		// They come in map order, and a message that varies would be written again and again.
		first := slices.MinFunc(problems, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
		return nil, outcome.Blocked(outcome.InvalidSpec, "%w", first)
	}
	text, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(text)
	return &template{cluster.Object{
		TypeMeta: metav1.TypeMeta{APIVersion: cluster.GroupVersion.String(), Kind: "Object"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       c.Namespace,
			Labels:          labels.Merge(given.Labels, labels.Set{cluster.MembershipLabel: c.Name}),
			Annotations:     labels.Merge(given.Annotations, labels.Set{templateAnnotation: fmt.Sprintf("%x", sum[:8])}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(c, collectionKind)},
		},
		Spec: cluster.ObjectSpec{ManagementPolicies: []cluster.ManagementAction{cluster.ActionObserve}, ProviderConfigRef: c.Spec.ProviderConfigRef},
	}}, nil
}

// member returns a member that shares the template's maps.
func (t *template) member(name string, id identity) *cluster.Object {
	member := t.Object
	member.Name = name
	member.Spec.ForProvider.Manifest.Raw, _ = json.Marshal(id) // It has only strings.
	return &member
}

// satisfies reports whether applying want would leave have as it is.
func satisfies(have, want *cluster.Object) bool {
	includes := func(all, some labels.Set) bool { return labels.ValidatedSetSelector(some).Matches(all) }
	controller := metav1.GetControllerOfNoCopy(have)
	return controller != nil && controller.UID == want.OwnerReferences[0].UID &&
		includes(have.Labels, want.Labels) && includes(have.Annotations, want.Annotations) &&
		bytes.Equal(have.Spec.ForProvider.Manifest.Raw, want.Spec.ForProvider.Manifest.Raw) &&
		slices.Equal(have.Spec.ManagementPolicies, want.Spec.ManagementPolicies) &&
		reflect.DeepEqual(have.Spec.ProviderConfigRef, want.Spec.ProviderConfigRef)
}
