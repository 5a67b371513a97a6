package resource

import (
	"maps"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func hasOnlyComments(doc *yamltree.Document) bool {
	return doc.Root.IsNull() && strings.Contains(doc.Text(), "#")
}

// header returns the comments above the file's first "---", such as a licence. They are
// about the file, unless they are a resource that has been commented out.
func (f *file) header() *yamltree.Document {
	if len(f.docs) < 2 || !hasOnlyComments(f.docs[0]) || strings.Contains(f.docs[0].Text(), "kind:") {
		return nil
	}
	return f.docs[0]
}

// holdsOtherData reports whether the file has a document that is neither a resource nor its header.
func (f *file) holdsOtherData() bool {
	for i, doc := range f.docs {
		if !f.holdsResources[i] && (!doc.Root.IsNull() || hasOnlyComments(doc) && doc != f.header()) {
			return true
		}
	}
	return false
}

// LooseComments returns the files that have comments and no resource. They stay
// as they are, but no stream of resources can carry them.
func (t *Tree) LooseComments() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		if f := t.files[name]; !slices.Contains(f.holdsResources, true) && slices.ContainsFunc(f.docs, hasOnlyComments) {
			names = append(names, name)
		}
	}
	return names
}

// withComments returns a view of the resource with the comments that are outside its
// tree: those that end its document, and the documents beside it that have only comments.
func (r *Resource) withComments(view *yamltree.Node) *yamltree.Node {
	if r.origin == nil || r.origin.inList {
		return view
	}
	f, own := r.origin.file, r.origin.doc
	var before, after strings.Builder
	if slices.Index(f.holdsResources, true) == own {
		for _, doc := range f.docs[:own] {
			if hasOnlyComments(doc) {
				before.WriteString(doc.Text())
			}
		}
	}
	for i := own + 1; i < len(f.docs) && !f.holdsResources[i]; i++ {
		if hasOnlyComments(f.docs[i]) {
			after.WriteString(f.docs[i].Text())
		}
	}
	return f.docs[own].WithComments(view, before.String(), after.String())
}
