package kube

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// FieldManager is the name under which the CLI owns the fields that it applies.
const FieldManager = "fnpipe"

// Kind is a type of namespaced object.
type Kind struct{ APIVersion, Name, Plural string }

// The kinds that Kubernetes itself serves.
var (
	Pods            = Kind{"v1", "Pod", "pods"}
	Services        = Kind{"v1", "Service", "services"}
	Secrets         = Kind{"v1", "Secret", "secrets"}
	ConfigMaps      = Kind{"v1", "ConfigMap", "configmaps"}
	ServiceAccounts = Kind{"v1", "ServiceAccount", "serviceaccounts"}
	Claims          = Kind{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"}
	Events          = Kind{"v1", "Event", "events"}
	Deployments     = Kind{"apps/v1", "Deployment", "deployments"}
)

// Path returns the path of the kind's objects in a namespace or, given a name, of one.
func (k Kind) Path(namespace string, elements ...string) string {
	return Path(k.APIVersion, namespace, append([]string{k.Plural}, elements...)...)
}

// Meta is an object's metadata.
type Meta struct {
	Name              string            `json:"name,omitempty"`
	Namespace         string            `json:"namespace,omitempty"`
	UID               string            `json:"uid,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	Generation        int64             `json:"generation,omitempty"`
	CreationTimestamp string            `json:"creationTimestamp,omitempty"`
	DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	OwnerReferences   []Owner           `json:"ownerReferences,omitempty"`
}

// Owner is an object whose deletion takes another with it.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller,omitempty"`
}

// Condition is one entry of a status. Its Status is "True", "False" or "Unknown".
type Condition struct{ Type, Status, Reason, Message string }

// Conditions are those of one object.
type Conditions []Condition

// Get returns the condition of a type, or the zero value.
func (c Conditions) Get(conditionType string) Condition {
	if i := slices.IndexFunc(c, func(c Condition) bool { return c.Type == conditionType }); i >= 0 {
		return c[i]
	}
	return Condition{}
}

// Serves reports whether the cluster has a kind. It needs no right to the kind's objects.
func (c *Client) Serves(ctx context.Context, kind Kind) (bool, error) {
	type resource struct{ Name string }
	var group struct{ Resources []resource }
	err := c.Get(ctx, Path(kind.APIVersion, ""), &group)
	if IsNotFound(err) {
		return false, nil
	}
	return slices.Contains(group.Resources, resource{kind.Plural}), err
}

// Selector narrows a list, as kubectl's --selector and --field-selector do.
type Selector struct{ Labels, Fields string }

// List returns a kind's objects in a namespace or, if that is empty, in all.
func List[T any](ctx context.Context, c *Client, kind Kind, namespace string, selector Selector) ([]T, error) {
	var list struct{ Items []T }
	query := url.Values{"labelSelector": {selector.Labels}, "fieldSelector": {selector.Fields}}
	err := c.Get(ctx, kind.Path(namespace)+"?"+query.Encode(), &list)
	return list.Items, err
}

// Apply is a forced server-side apply, which an unknown field fails. It decodes the
// resulting object, unless into is nil. If object has a UID, the live one must have it too.
func (c *Client) Apply(ctx context.Context, kind Kind, namespace, name string, object, into any) error {
	return c.Do(ctx, http.MethodPatch, kind.Path(namespace, name)+applyQuery, applyType, object, into)
}

// Admits returns the error that Apply would, and changes nothing.
func (c *Client) Admits(ctx context.Context, kind Kind, namespace, name string, object any) error {
	return c.Do(ctx, http.MethodPatch, kind.Path(namespace, name)+applyQuery+"&dryRun=All", applyType, object, nil)
}

const (
	writeQuery = "?fieldManager=" + FieldManager + "&fieldValidation=Strict"
	applyQuery = writeQuery + "&force=true"
	applyType  = "application/apply-patch+yaml"
)

// Create makes a new object, which may have a generateName, and decodes it unless into is nil.
func (c *Client) Create(ctx context.Context, kind Kind, namespace string, object, into any) error {
	return c.Do(ctx, http.MethodPost, kind.Path(namespace)+writeQuery, "", object, into)
}

// Delete starts the removal of an object and of what it owns. If uid is set, a
// namesake with another is spared. An object that does not exist is no error.
func (c *Client) Delete(ctx context.Context, kind Kind, namespace, name, uid string) error {
	if name == "" {
		return errors.New("the object to delete has no name") // the path would be that of all
	}
	options := map[string]any{"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"}
	if uid != "" {
		options["preconditions"] = map[string]string{"uid": uid}
	}
	if err := c.Do(ctx, http.MethodDelete, kind.Path(namespace, name), "", options, nil); !IsNotFound(err) {
		return err
	}
	return nil
}

// Poll calls check, often at first and then each second, until it is done or fails.
// If the context ends first, Poll returns its cause.
func Poll(ctx context.Context, check func() (done bool, err error)) error {
	for pause := 50 * time.Millisecond; ; pause = min(pause*5/4, time.Second) {
		switch done, err := check(); {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case done || err != nil:
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
