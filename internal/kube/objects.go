package kube

import (
	"context"
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// FieldManager is the name under which the CLI owns the fields that it applies.
const FieldManager = "fnpipe"

// Kind is a type of object.
type Kind struct{ APIVersion, Name, Plural string }

// The kinds that Kubernetes itself serves.
var (
	Pods            = Kind{"v1", "Pod", "pods"}
	Nodes           = Kind{"v1", "Node", "nodes"}
	Services        = Kind{"v1", "Service", "services"}
	Secrets         = Kind{"v1", "Secret", "secrets"}
	ConfigMaps      = Kind{"v1", "ConfigMap", "configmaps"}
	ServiceAccounts = Kind{"v1", "ServiceAccount", "serviceaccounts"}
	Claims          = Kind{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"}
	Events          = Kind{"v1", "Event", "events"}
	CRDs            = Kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"}
	Deployments     = Kind{"apps/v1", "Deployment", "deployments"}
)

// The kinds that Knative and fnpipe add.
var (
	KnativeServices = Kind{"serving.knative.dev/v1", "Service", "services"}
	Triggers        = Kind{"eventing.knative.dev/v1", "Trigger", "triggers"}
	Brokers         = Kind{"eventing.knative.dev/v1", "Broker", "brokers"}
	FunctionConfigs = Kind{crossplane.OwnAPIVersion, "FunctionConfig", "functionconfigs"}
	Functions       = Kind{crossplane.OwnAPIVersion, crossplane.FunctionKind, "functions"}
	Compositions    = Kind{crossplane.OwnAPIVersion, crossplane.CompositionKind, "compositions"}
	Revisions       = Kind{crossplane.OwnAPIVersion, crossplane.RevisionKind, "compositionrevisions"}
)

// Conditions are those of one object.
type Conditions []crossplane.Condition

// Get returns the condition of a type, or the zero value.
func (c Conditions) Get(conditionType string) crossplane.Condition {
	if i := slices.IndexFunc(c, func(c crossplane.Condition) bool { return c.Type == conditionType }); i >= 0 {
		return c[i]
	}
	return crossplane.Condition{}
}

// objects are those of a kind in a namespace or, if that is empty, in the whole cluster.
func (c *Client) objects(kind Kind, namespace string) dynamic.ResourceInterface {
	return c.dynamic.Resource(schema.FromAPIVersionAndKind(kind.APIVersion, "").GroupVersion().WithResource(kind.Plural)).Namespace(namespace)
}

// decode stores the answer to a request that did not fail, unless into is nil.
func (c *Client) decode(answer any, err error, into any) error {
	if err != nil || into == nil {
		return c.explain(err)
	}
	return convert(answer, into)
}

func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Get reads an object, and decodes it unless into is nil.
func (c *Client) Get(ctx context.Context, kind Kind, namespace, name string, into any) error {
	found, err := c.objects(kind, namespace).Get(ctx, name, metav1.GetOptions{})
	return c.decode(found, err, into)
}

// Object reads an object of any kind. It returns nil for one that does not exist.
func (c *Client) Object(ctx context.Context, kind Kind, namespace, name string) (*structpb.Struct, error) {
	var fields map[string]any
	if err := c.Get(ctx, kind, namespace, name, &fields); IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return structpb.NewStruct(fields)
}

// Selector narrows a list, as kubectl's --selector and --field-selector do.
type Selector struct{ Labels, Fields string }

// List returns a kind's objects in a namespace or, if that is empty, in all.
func List[T any](ctx context.Context, c *Client, kind Kind, namespace string, selector Selector) ([]T, error) {
	var list struct{ Items []T }
	found, err := c.objects(kind, namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.Labels, FieldSelector: selector.Fields})
	err = c.decode(found, err, &list)
	return list.Items, err
}

// Apply is a forced server-side apply, which an unknown field fails. It decodes the
// resulting object, unless into is nil. If object has a UID, the live one must have it too.
func (c *Client) Apply(ctx context.Context, kind Kind, namespace, name string, object, into any) error {
	return c.apply(ctx, kind, namespace, name, object, into)
}

// Admits returns the error that Apply would, and changes nothing.
func (c *Client) Admits(ctx context.Context, kind Kind, namespace, name string, object any) error {
	return c.apply(ctx, kind, namespace, name, object, nil, metav1.DryRunAll)
}

func (c *Client) apply(ctx context.Context, kind Kind, namespace, name string, object, into any, dryRun ...string) error {
	options := metav1.PatchOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict, Force: new(true), DryRun: dryRun}
	return c.patch(ctx, kind, namespace, name, types.ApplyPatchType, object, options, into)
}

// Merge applies a JSON merge patch.
func (c *Client) Merge(ctx context.Context, kind Kind, namespace, name string, patch any, subresource ...string) error {
	return c.patch(ctx, kind, namespace, name, types.MergePatchType, patch, metav1.PatchOptions{}, nil, subresource...)
}

func (c *Client) patch(ctx context.Context, kind Kind, namespace, name string, how types.PatchType, body any, options metav1.PatchOptions, into any, subresource ...string) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	patched, err := c.objects(kind, namespace).Patch(ctx, name, how, text, options, subresource...)
	return c.decode(patched, err, into)
}

// Create makes a new object, or a subresource of the one that it names, and decodes it unless into is nil.
func (c *Client) Create(ctx context.Context, kind Kind, namespace string, object, into any, subresource ...string) error {
	var body unstructured.Unstructured
	if err := convert(object, &body.Object); err != nil {
		return err
	}
	options := metav1.CreateOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict}
	made, err := c.objects(kind, namespace).Create(ctx, &body, options, subresource...)
	return c.decode(made, err, into)
}

// Delete starts the removal of an object and of what it owns. If uid is set, a
// namesake with another is spared. An object that does not exist is no error.
func (c *Client) Delete(ctx context.Context, kind Kind, namespace, name string, uid types.UID) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if uid != "" {
		options.Preconditions = &metav1.Preconditions{UID: &uid}
	}
	if err := c.objects(kind, namespace).Delete(ctx, name, options); !IsNotFound(err) {
		return c.explain(err)
	}
	return nil
}
