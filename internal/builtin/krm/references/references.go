// Package references finds where one resource names another, so that a builtin
// which moves or renames resources leaves no reference stale.
package references

import (
	"cmp"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// AnyGroup is the group of a reference that names none.
const AnyGroup = "*"

// Form is the way in which a reference is written.
type Form uint8

// The forms.
const (
	Field         Form = iota
	DependsOn          // the only entry of a depends-on annotation
	DependsOnList      // one of several
	Template           // the namespace in a pod template's metadata
)

// Reference is what a resource says of another.
type Reference struct {
	// Kind may stand for several; look resources up under [KindsFor] theirs.
	Group, Kind string
	Target
	Form Form
	// Path is only valid during the call that is given the reference.
	Path []yamltree.PathStep
}

// Target is where a reference points. Namespace is empty if it names none.
type Target struct{ Namespace, Name string }

// Admits reports whether the reference may mean a resource of this group.
func (ref Reference) Admits(group string) bool { return ref.Group == AnyGroup || ref.Group == group }

// Follow calls locate for each reference of a resource, and points it at the
// target that comes back. A reference that names no namespace is given none.
func Follow(r *resource.Resource, locate func(Reference) Target) {
	if r.Kind() == "Kptfile" { // its selectors say what a step is given
		return
	}
	f := follower{locate}
	isDefinition := krm.IsDefinition(r)
	r.Root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		if n.Kind() != yamltree.Mapping || len(path) == 0 {
			return true
		}
		key := lastKey(path)
		switch {
		case key == "status" && len(path) == 1, key == "openAPIV3Schema" && isDefinition:
			return false
		case key == "annotations":
			f.annotations(path, n)
		case key == "labels", key == "matchLabels":
			f.namespaceLabel(path, n)
		case key == "metadata":
			f.template(path, n)
		case (key == "data" || key == "stringData") && len(path) == 1:
		default:
			f.mapping(path, n)
			f.names(path, n)
		}
		return true
	})
}

type follower struct{ locate func(Reference) Target }

// lastKey returns the key of a field, or of the list that holds an item.
func lastKey(path []yamltree.PathStep) string {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Index < 0 {
			return path[i].Key
		}
	}
	return ""
}

// mapping follows a mapping that has a name, and a kind of its own or by its key.
func (f follower) mapping(path []yamltree.PathStep, n *yamltree.Node) {
	name := n.Get("name").Text()
	if name == "" {
		return
	}
	ref := Reference{Group: groupOf(n), Kind: n.Get("kind").Text(), Target: Target{n.Get("namespace").Text(), name}, Path: path}
	if ref.Kind == "User" || ref.Kind == "Group" {
		if moved := f.accountName(path, name); moved != name {
			n.SetString("name", moved)
			return
		}
	}
	if ref.Kind == "" {
		implied, ok := impliedKind(path)
		if !ok {
			return
		}
		ref.Kind = implied.kind
		if ref.Group == AnyGroup {
			ref.Group = implied.group
		}
	}
	target := f.locate(ref)
	if target.Name != name {
		n.SetString("name", target.Name)
	}
	if ref.Namespace != "" && target.Namespace != ref.Namespace {
		n.SetString("namespace", target.Namespace)
	}
}

func groupOf(n *yamltree.Node) string {
	if apiVersion := n.Get("apiVersion").Text(); apiVersion != "" {
		group, _, hasGroup := strings.Cut(apiVersion, "/")
		if !hasGroup {
			return ""
		}
		return group
	}
	switch group := cmp.Or(n.Get("apiGroup"), n.Get("group")); {
	case group.IsNull():
		return AnyGroup
	case group.Text() == "core":
		return ""
	default:
		return group.Text()
	}
}

// names follows the fields of a mapping that hold only a name, such as serviceAccountName.
func (f follower) names(path []yamltree.PathStep, n *yamltree.Node) {
	var moved [][2]string
	for key, value := range n.Entries() {
		kind, ok := kindsOfNames[key]
		if !ok || value.Text() == "" {
			continue
		}
		ref := Reference{Group: kind.group, Kind: kind.kind, Target: Target{Name: value.Text()}, Path: child(path, key)}
		if name := f.locate(ref).Name; name != ref.Name {
			moved = append(moved, [2]string{key, name})
		}
	}
	for _, entry := range moved {
		n.SetString(entry[0], entry[1])
	}
}

func (f follower) template(path []yamltree.PathStep, metadata *yamltree.Node) {
	owner := strings.ToLower(lastKey(path[:len(path)-1]))
	if strings.HasSuffix(owner, "template") || strings.HasSuffix(owner, "templates") {
		f.namespaceAt(path, metadata, "namespace", Template)
	}
}

// namespaceLabel follows the label by which selectors name a namespace.
func (f follower) namespaceLabel(path []yamltree.PathStep, labels *yamltree.Node) {
	f.namespaceAt(path, labels, "kubernetes.io/metadata.name", Field)
}

func (f follower) namespaceAt(path []yamltree.PathStep, n *yamltree.Node, key string, form Form) {
	if old := n.Get(key).Text(); old != "" {
		ref := Reference{Kind: "Namespace", Target: Target{Name: old}, Form: form, Path: child(path, key)}
		if name := f.locate(ref).Name; name != old {
			n.SetString(key, name)
		}
	}
}

func child(path []yamltree.PathStep, key string) []yamltree.PathStep {
	return append(path, yamltree.PathStep{Key: key, Index: -1})
}
