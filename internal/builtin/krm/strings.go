package krm

import (
	"slices"

	"github.com/fnpipe/fnpipe/internal/builtin/krm/stringfield"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const keptString = "kept a string where Kubernetes requires one"

// Retype gives a scalar the value that typing text in its place would: a quoted
// one stays a string, and an unquoted one may become a number or a boolean,
// unless Kubernetes would then refuse it.
func (s *Step) Retype(r *resource.Resource, path []yamltree.PathStep, n *yamltree.Node, text string) {
	switch same := n.Kind() == yamltree.Scalar && text != "" && n.Text() == text; {
	case same && n.Type() == yamltree.StringType:
	case n.IsQuoted() && !same, text == "":
		n.SetText(text)
	case yamltree.String(text).IsQuoted() && WantsStrings(r, n) && s.requiresString(r, path):
		if yamltree.Plain(text).Type() != yamltree.StringType {
			s.Depart(keptString, r, path)
		}
		n.SetText(text)
	case !same:
		n.SetPlain(text)
	}
}

// WantsStrings reports whether a field, as it is before a write, is held to
// Kubernetes' types. Local config reaches no cluster, so a number there is
// taken to be meant.
func WantsStrings(r *resource.Resource, old *yamltree.Node) bool {
	return old.IsNull() || old.Kind() != yamltree.Scalar || old.Type() == yamltree.StringType || !IsLocalConfig(r)
}

// KeepStrings quotes each number and boolean of a value just written, at any
// depth, whose field must be a string.
func (s *Step) KeepStrings(r *resource.Resource, path []yamltree.PathStep, written *yamltree.Node) {
	written.Walk(func(below []yamltree.PathStep, n *yamltree.Node) bool {
		if n.Kind() != yamltree.Scalar || n.IsNull() || n.Type() == yamltree.StringType {
			return true
		}
		if at := slices.Concat(path, below); s.requiresString(r, at) {
			n.SetText(n.Text())
			s.Depart(keptString, r, at)
		}
		return true
	})
}

// KeepNumbers unquotes each string of a value just written, at any depth, that spells the number or boolean which its field must be.
func (s *Step) KeepNumbers(r *resource.Resource, path []yamltree.PathStep, written *yamltree.Node) {
	written.Walk(func(below []yamltree.PathStep, n *yamltree.Node) bool {
		if n.Type() != yamltree.StringType || yamltree.Plain(n.Text()).Type() == yamltree.StringType {
			return true
		}
		t, at := TypeOf(r), slices.Concat(path, below)
		if stringfield.Forbidden(t.Group, t.Kind, s.schemaOf(t), at, n.Text()) {
			n.SetPlain(n.Text())
			s.Depart("wrote a number or boolean where Kubernetes requires one", r, at)
		}
		return true
	})
}

func (s *Step) requiresString(r *resource.Resource, path []yamltree.PathStep) bool {
	t := TypeOf(r)
	return stringfield.Required(t.Group, t.Kind, s.schemaOf(t), path)
}

// schemaOf returns the schema of a custom type whose CRD the step was given, or nil.
func (s *Step) schemaOf(t Type) *yamltree.Node {
	if stringfield.Knows(t.Group, t.Kind) {
		return nil // without a search of the package
	}
	return s.definitions()[groupKind{t.Group, t.Kind}].schemas[t.Version]
}
