// Package xrtree reads from a cluster what a composite resource composes and observes.
package xrtree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	membershipLabel  = crossplane.OwnGroup + "/owned-by-collection"
	parallelRequests = 16
)

// Ref names a resource.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// ResourceName is the resource's name in its Composition's pipeline.
	ResourceName string `json:"resourceName,omitempty"`
}

// Node is a resource. It has none of the resource's data, so it is safe to show.
type Node struct {
	Ref
	// ProviderConfig is the config through which an Object reaches the resource.
	ProviderConfig string                 `json:"providerConfig,omitempty"`
	Deleting       bool                   `json:"deleting,omitempty"`
	Conditions     []crossplane.Condition `json:"conditions,omitempty"`
	// Revision is the CompositionRevision of an XR. Pinned says that no rollout changes it.
	Revision string `json:"revision,omitempty"`
	Pinned   bool   `json:"pinned,omitempty"`
	// Error says why the resource, or a collection's members, could not be read.
	Error    string  `json:"error,omitempty"`
	Children []*Node `json:"children,omitempty"`
	// Omitted counts the members past [Request.MaxMembers].
	Omitted int `json:"omitted,omitempty"`
}

// Request names the root of a tree.
type Request struct {
	// Kind is a kind, a plural or a short name, with ".GROUP" if need be.
	Kind, Name string
	// Namespace defaults to the client's.
	Namespace string
	// MaxMembers, unless it is 0, bounds the members shown of each collection.
	MaxMembers int
}

// Read returns the tree. Only a root that cannot be read is an error: any other
// failure is in its node.
func Read(ctx context.Context, client *kube.Client, request Request) (*Node, error) {
	discovery, err := client.Discover(ctx)
	if err != nil {
		return nil, err
	}
	r := &reader{client: client, discovery: discovery, maxMembers: request.MaxMembers, slots: make(chan struct{}, parallelRequests)}
	kind, err := r.findKind(ctx, request.Kind)
	if err != nil {
		return nil, err
	}
	root := &Node{Ref: Ref{APIVersion: kind.APIVersion, Kind: kind.Name, Namespace: cmp.Or(request.Namespace, client.Namespace), Name: request.Name}}
	found, err := r.fetch(ctx, root)
	if err != nil && root.Namespace != "" && kube.IsNotFound(err) {
		return nil, fmt.Errorf("%w in namespace %s", err, root.Namespace)
	} else if err != nil {
		return nil, err
	}
	r.expand(ctx, root, found, nil)
	return root, context.Cause(ctx)
}

type reader struct {
	client     *kube.Client
	discovery  *kube.Discovery
	maxMembers int
	slots      chan struct{}
}

// fetch reads a node's resource, and clears the namespace of a cluster-scoped one.
func (r *reader) fetch(ctx context.Context, node *Node) (*resource, error) {
	kind, err := r.kindOf(ctx, node.APIVersion, node.Kind)
	if err != nil {
		return nil, err
	}
	if !kind.Namespaced {
		node.Namespace = ""
	}
	found := &resource{}
	return found, r.request(func() error { return r.client.Get(ctx, kind.Kind, node.Namespace, node.Name, found) })
}

// expand fills a node in. above has the UIDs on the way to it, which end a cycle.
func (r *reader) expand(ctx context.Context, node *Node, found *resource, above []string) {
	node.describe(found)
	if slices.Contains(above, found.Metadata.UID) {
		return
	}
	above = append(slices.Clip(above), found.Metadata.UID)
	switch own := node.APIVersion == crossplane.OwnAPIVersion; {
	case own && node.Kind == "Object":
		r.addWrapped(ctx, node, found, above)
	case own && node.Kind == "ObservedObjectCollection":
		r.addMembers(ctx, node, above)
	default:
		r.addComposed(ctx, node, found, above)
	}
}

func (n *Node) describe(found *resource) {
	n.ResourceName = cmp.Or(n.ResourceName, found.Metadata.Annotations[crossplane.ResourceNameAnnotation])
	n.Deleting, n.Conditions = found.Metadata.DeletionTimestamp != "", found.Status.Conditions
	n.Revision = cmp.Or(found.Spec.Crossplane.CompositionRevisionRef.Name, found.Spec.CompositionRevisionRef.Name)
	n.Pinned = n.Revision != "" && cmp.Or(found.Spec.Crossplane.CompositionUpdatePolicy, found.Spec.CompositionUpdatePolicy) == "Manual"
}

func (r *reader) addComposed(ctx context.Context, node *Node, found *resource, above []string) {
	var reads sync.WaitGroup
	for _, ref := range slices.Concat(found.Spec.Crossplane.ResourceRefs, found.Spec.ResourceRefs, []Ref{found.Spec.ResourceRef}) {
		if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
			continue
		}
		ref.Namespace = cmp.Or(ref.Namespace, node.Namespace)
		child := &Node{Ref: ref}
		node.Children = append(node.Children, child)
		reads.Go(func() {
			if composed, err := r.fetch(ctx, child); kube.IsNotFound(err) {
				child.Error = "not found"
			} else if err != nil {
				child.Error = err.Error()
			} else {
				r.expand(ctx, child, composed, above)
			}
		})
	}
	reads.Wait()
}

// addWrapped takes the resource from the Object's status, since it may be in another cluster.
func (r *reader) addWrapped(ctx context.Context, node *Node, object *resource, above []string) {
	live := object.Status.AtProvider.Manifest
	named := cmp.Or(live, object.Spec.ForProvider.Manifest, &resource{})
	child := &Node{Ref: named.ref(), ProviderConfig: object.Spec.ProviderConfigRef.Name}
	child.Name = cmp.Or(child.Name, node.Name)
	node.Children = []*Node{child}
	switch {
	case live == nil:
		child.Error = "not observed"
	case child.ProviderConfig == "":
		r.expand(ctx, child, live, above)
	default:
		child.describe(live)
	}
}

func (r *reader) addMembers(ctx context.Context, node *Node, above []string) {
	var members []*resource
	err := r.request(func() (err error) {
		objects := kube.Kind{APIVersion: crossplane.OwnAPIVersion, Plural: "objects"}
		members, err = kube.List[*resource](ctx, r.client, objects, node.Namespace, kube.Selector{Labels: membershipLabel + "=" + node.Name})
		return err
	})
	if err != nil {
		node.Error = "cannot list the members: " + err.Error()
		return
	}
	// A member's own name is a hash.
	slices.SortFunc(members, func(a, b *resource) int {
		x, y := cmp.Or(a.Spec.ForProvider.Manifest, a).Metadata, cmp.Or(b.Spec.ForProvider.Manifest, b).Metadata
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
	if r.maxMembers > 0 && len(members) > r.maxMembers {
		node.Omitted, members = len(members)-r.maxMembers, members[:r.maxMembers]
	}
	for _, member := range members {
		child := &Node{Ref: member.ref()}
		node.Children = append(node.Children, child)
		r.expand(ctx, child, member, above)
	}
}
