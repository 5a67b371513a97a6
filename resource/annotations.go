package resource

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Annotations by which a resource keeps its place while it is outside the engine.
const (
	PathAnnotation        = "internal.config.kubernetes.io/path"
	IndexAnnotation       = "internal.config.kubernetes.io/index"
	IDAnnotation          = "internal.config.kubernetes.io/id"
	PackageAnnotation     = "internal.config.kubernetes.io/package-path"
	ListIndentAnnotation  = "internal.config.kubernetes.io/seqindent"
	LegacyPathAnnotation  = "config.kubernetes.io/path"
	LegacyIndexAnnotation = "config.kubernetes.io/index"
	LegacyIDAnnotation    = "config.k8s.io/id"
)

// wireAnnotations starts with the placeAnnotations that a Resource has fields for.
const placeAnnotations = 5

var wireAnnotations = [...]string{
	PathAnnotation, LegacyPathAnnotation, IndexAnnotation, LegacyIndexAnnotation, ListIndentAnnotation,
	IDAnnotation, LegacyIDAnnotation, PackageAnnotation,
	"internal.config.kubernetes.io/annotations-migration-resource-id",
	"internal.config.kubernetes.io/kpt-resource-id",
}

// wireKeys are shared by all views, since nothing edits those.
var wireKeys = func() map[string]*yamltree.Node {
	keys := map[string]*yamltree.Node{}
	for _, name := range wireAnnotations {
		keys[name] = yamltree.String(name)
	}
	return keys
}()

// Annotated returns a view of the resource with its place, under the given path,
// and any further keys and values among its annotations. The view shares nodes
// with the resource.
func (r *Resource) Annotated(path string, more ...string) *yamltree.Node {
	pairs := make([]string, 0, 2*len(wireAnnotations))
	if path != "" {
		indent := "compact"
		if r.Root.IndentsLists() {
			indent = "wide"
		}
		pairs = append(pairs, LegacyPathAnnotation, path, PathAnnotation, path, ListIndentAnnotation, indent)
	}
	if r.Index != NoIndex {
		pairs = append(pairs, LegacyIndexAnnotation, strconv.Itoa(r.Index), IndexAnnotation, strconv.Itoa(r.Index))
	}
	pairs = append(pairs, more...)
	if len(pairs) == 0 {
		return r.Root
	}
	annotations := r.Root.Get("metadata", "annotations").Shallow()
	entries := make([]*yamltree.Node, 0, 2*len(wireAnnotations))
	for pair := range slices.Chunk(pairs, 2) {
		value := yamltree.String(pair[1])
		if pair[0] == ListIndentAnnotation {
			value = yamltree.SingleQuoted(pair[1]) // see [Place.KeptSpelling]
		}
		if key := wireKeys[pair[0]]; key != nil && annotations.Get(pair[0]) == nil {
			entries = append(entries, key, value)
		} else {
			annotations.Set(pair[0], value)
		}
	}
	annotations.AddEntries(entries...)
	metadata := r.Root.Get("metadata").Shallow()
	metadata.Set("annotations", annotations)
	root := r.Root.Shallow()
	root.Set("metadata", metadata)
	return root
}

// Place is what the annotations of a resource said about where it lives.
type Place struct {
	Path, Index Twin
	ID, Package string
	// KeptSpelling is set if the needless quotes of an annotation have come back. The
	// function then edits text or nodes, and has not decoded and encoded the resource.
	KeptSpelling bool
}

// Twin is the value of an annotation that has a current and a legacy name.
type Twin struct{ Current, Legacy string }

// Value returns whichever is set, the current one first.
func (t Twin) Value() string { return cmp.Or(t.Current, t.Legacy) }

// Since returns the value that a function chose when both had been sent as the
// given one. A function may know only one of the two names.
func (t Twin) Since(sent string) (string, error) {
	switch {
	case t.Current == "" || t.Legacy == "" || t.Current == t.Legacy || t.Legacy == sent:
		return t.Value(), nil
	case t.Current == sent:
		return t.Legacy, nil
	}
	return "", fmt.Errorf("an annotation and its legacy twin disagree: %q and %q", t.Current, t.Legacy)
}

// TakePlace removes the annotations that [Resource.Annotated] and kpt add, and
// returns what they said.
func TakePlace(root *yamltree.Node) Place { return takePlace(root, wireAnnotations[:]) }

func takePlace(root *yamltree.Node, remove []string) Place {
	annotations := root.Get("metadata", "annotations")
	text := func(key string) string { return annotations.Get(key).Text() }
	place := Place{
		Path:    Twin{text(PathAnnotation), text(LegacyPathAnnotation)},
		Index:   Twin{text(IndexAnnotation), text(LegacyIndexAnnotation)},
		ID:      cmp.Or(text(IDAnnotation), text(LegacyIDAnnotation)),
		Package: text(PackageAnnotation),

		KeptSpelling: annotations.Get(ListIndentAnnotation).IsSingleQuoted(),
	}
	if text(ListIndentAnnotation) == "wide" {
		root.IndentLists()
	}
	removeAnnotations(root, remove)
	return place
}

// removeAnnotations also removes the mappings that held nothing else.
func removeAnnotations(root *yamltree.Node, keys []string) {
	removed := false
	for _, key := range keys {
		if root.Get("metadata", "annotations", key) != nil {
			removed = root.Edit("metadata", "annotations").Delete(key)
		}
	}
	if metadata := root.Get("metadata"); removed && metadata.Get("annotations").Len() == 0 {
		metadata.Delete("annotations")
		if metadata.Len() == 0 {
			root.Delete("metadata")
		}
	}
}

// Revised returns the resource with the data of a tree that a function made from
// it. Comments, layout and the spelling of each value that is the same are restored from r.
func (r *Resource) Revised(root *yamltree.Node) *Resource { return r.revised(root, yamltree.Reconcile) }

// Reencoded is [Resource.Revised] for a tree that another program has decoded and encoded.
func (r *Resource) Reencoded(root *yamltree.Node) *Resource {
	return r.revised(root, yamltree.ReconcileReencoded)
}

func (r *Resource) revised(root *yamltree.Node, reconcile func(before, after *yamltree.Node) *yamltree.Node) *Resource {
	r.restoreHidden(root)
	revised := *r
	revised.Root = reconcile(r.Root, root)
	return &revised
}

// restoreHidden puts back what adding and removing the wire's annotations took
// away: the resource's own annotations of those names, and empty mappings.
func (r *Resource) restoreHidden(root *yamltree.Node) {
	restore := func(value *yamltree.Node, key string, parents ...string) {
		if parent, err := root.EnsureMap(parents...); err == nil && parent.Get(key) == nil {
			parent.Add(key, value.Copy())
		}
	}
	metadata := r.Root.Get("metadata")
	annotations := metadata.Get("annotations")
	for _, key := range wireAnnotations {
		if own := annotations.Get(key); own != nil {
			restore(own, key, "metadata", "annotations")
		}
	}
	if annotations != nil && annotations.Len() == 0 {
		restore(annotations, "annotations", "metadata")
	}
	if metadata != nil && metadata.Len() == 0 {
		restore(metadata, "metadata")
	}
}
