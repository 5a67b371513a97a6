package krm

import "github.com/fnpipe/fnpipe/resource/yamltree"

// Retype gives a scalar the value that typing text in its place would: a quoted
// one stays a string, and an unquoted one may become a number or a boolean.
// A label or annotation, which Kubernetes would then refuse, stays a string.
func Retype(n *yamltree.Node, path []yamltree.PathStep, text string) {
	switch {
	case n.Kind() == yamltree.Scalar && text != "" && n.Text() == text:
	case n.IsQuoted(), text == "", holdsStrings(path) && (n.IsNull() || n.Type() == yamltree.StringType):
		n.SetText(text)
	default:
		n.SetPlain(text)
	}
}

// holdsStrings reports whether a path leads to a label, an annotation or a selector's value.
func holdsStrings(path []yamltree.PathStep) bool {
	if len(path) < 3 {
		return false
	}
	switch owner := path[len(path)-3].Key; path[len(path)-2].Key {
	case "labels", "annotations":
		return owner == "metadata"
	case "selector":
		return owner == "spec" && len(path) == 3
	case "matchLabels", "nodeSelector":
		return true
	}
	return false
}
