package watch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Query selects among the objects of a Source. The zero Query selects all.
type Query struct {
	// Namespace narrows a source of all namespaces.
	Namespace, Name string
	Labels          labels.Selector
	// Match must be quick and safe to call from any goroutine, for as long as
	// the user is subscribed.
	Match func(*unstructured.Unstructured) bool
}

func (q Query) selects(object *unstructured.Unstructured) bool {
	return object != nil &&
		(q.Namespace == "" || q.Namespace == object.GetNamespace()) &&
		(q.Name == "" || q.Name == object.GetName()) &&
		(q.Labels == nil || q.Labels.Matches(labelsOf(object))) &&
		(q.Match == nil || q.Match(object))
}

// labelView reads an object's labels in place: GetLabels copies them, and
// every change is matched against every selector.
type labelView map[string]any

func labelsOf(object *unstructured.Unstructured) labelView {
	metadata, _ := object.Object["metadata"].(map[string]any)
	view, _ := metadata["labels"].(map[string]any)
	return view
}

func (v labelView) Lookup(key string) (string, bool) {
	value, ok := v[key].(string)
	return value, ok
}

func (v labelView) Has(key string) bool {
	_, ok := v.Lookup(key)
	return ok
}

func (v labelView) Get(key string) string {
	value, _ := v.Lookup(key)
	return value
}

// Change says why a user is woken. Old is nil for a creation and New for a
// deletion. Both are nil when the source broke or recovered.
type Change struct {
	Source   Source
	Old, New *unstructured.Unstructured
}

func (i *informer) read(ctx context.Context, query Query) ([]*unstructured.Unstructured, error) {
	select {
	case <-i.settled:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	i.mu.RLock()
	defer i.mu.RUnlock()
	if i.err != nil {
		return nil, i.err
	}
	if query.Name != "" {
		namespace := cmp.Or(i.source.Namespace, query.Namespace)
		object := i.objects[types.NamespacedName{Namespace: namespace, Name: query.Name}]
		if query.selects(object) {
			return []*unstructured.Unstructured{object}, nil
		}
		if namespace != "" {
			return nil, nil
		}
	}
	var found []*unstructured.Unstructured
	for _, object := range i.objects {
		if query.selects(object) {
			found = append(found, object)
		}
	}
	slices.SortFunc(found, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found, nil
}

// set stores an object, or with nil removes it, and wakes those who select it
// now or did before.
func (i *informer) set(key types.NamespacedName, object *unstructured.Unstructured) {
	i.mu.Lock()
	old := i.objects[key]
	if object == nil {
		delete(i.objects, key)
	} else {
		i.objects[key] = object
	}
	var woken []*subscription
	unchanged := old != nil && object != nil && old.GetResourceVersion() == object.GetResourceVersion()
	// Until the informer is healthy nobody can read it, and all are woken then.
	if !unchanged && i.isSettled() && i.err == nil {
		for _, name := range []string{"", key.Name} {
			for s := range i.subscribers[name] {
				if s.query.selects(old) || s.query.selects(object) {
					woken = append(woken, s)
				}
			}
		}
	}
	i.mu.Unlock()
	for _, s := range woken {
		s.notify(Change{Source: i.source, Old: old, New: object})
	}
}

// store is the informer as its reflector sees it.
type store struct{ *informer }

func (s store) Add(item any) error { return s.Update(item) }

func (s store) Update(item any) error {
	object := item.(*unstructured.Unstructured)
	object.SetManagedFields(nil) // They are often half of an object.
	s.set(keyOf(object), object)
	return nil
}

func (s store) Delete(item any) error {
	s.set(keyOf(item.(*unstructured.Unstructured)), nil)
	return nil
}

func (s store) Replace(items []any, _ string) error {
	listed := make(map[types.NamespacedName]bool, len(items))
	for _, item := range items {
		object := item.(*unstructured.Unstructured)
		listed[keyOf(object)] = true
		s.set(keyOf(object), object)
	}
	var gone []types.NamespacedName
	s.mu.RLock()
	for key := range s.objects {
		if !listed[key] {
			gone = append(gone, key)
		}
	}
	s.mu.RUnlock()
	for _, key := range gone {
		s.set(key, nil)
	}
	return nil
}

func (store) Resync() error { return nil }

func keyOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// Digest stands for some JSON data.
type Digest [sha256.Size]byte

// DigestOf takes what came from JSON, and so can be encoded.
func DigestOf(values ...any) Digest {
	text, _ := json.Marshal(values)
	return sha256.Sum256(text)
}

// Fingerprint stands for a manifest and the object that applying it gave. While
// both stay the same, applying again would change nothing.
func Fingerprint(desired, live *unstructured.Unstructured) Digest {
	fields := maps.Clone(live.Object)
	if desired.Object["status"] == nil {
		delete(fields, "status")
	}
	metadata, _ := fields["metadata"].(map[string]any)
	fields["metadata"] = []any{metadata["uid"], metadata["labels"], metadata["annotations"], metadata["ownerReferences"], metadata["finalizers"]}
	return DigestOf(desired.Object, fields)
}
