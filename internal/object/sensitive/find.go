// Package sensitive knows which values are secret: those of a Secret at any depth of
// an object, credentials, and connection details.
//
// [Mask] and [Diff] replace them where they stand, whatever they are. [Values]
// collects them, to hide them wherever else they turn up.
package sensitive

import (
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const (
	lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"
	// detailsKind is how a template gives connection details.
	detailsKind = "CompositeConnectionDetails"
)

// holder is a Secret, or something else that has secret values.
type holder struct {
	namespace, name string
	fields          []field
}

// field is one secret value.
type field struct {
	// section is "data", "stringData", or empty for a copy of a whole manifest.
	section, key string
	node         *yamltree.Node
}

// mayHoldSecrets spares most texts from being parsed.
func mayHoldSecrets(text string) bool {
	return strings.Contains(text, "Secret") || strings.Contains(text, "connectionDetails") ||
		strings.Contains(text, detailsKind) || strings.Contains(text, "credentialData")
}

// InText reports whether YAML or JSON has any secret value, however short, or cannot be read and so may have.
func InText(text string) bool {
	s := parse(text)
	return s.unreadable || len(s.holders) > 0
}

// find returns the holders in a document, which is a manifest or a message of RunFunction.
func find(root *yamltree.Node) (found []holder) {
	isMessage := root.Get("kind") == nil
	root.WalkWritten(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		key := ""
		if len(path) > 0 {
			key = path[len(path)-1].Key
		}
		switch kind := n.Get("kind").Text(); {
		case kind == "Secret" || kind == detailsKind:
			if h := secretAt(n); len(h.fields) > 0 {
				found = append(found, h)
			}
			return false
		case kind == "SecretList": // The API server gives its items no kind.
			for _, item := range n.Get("items").Items() {
				found = append(found, secretAt(item))
			}
			return false
		case isMessage && (key == "connectionDetails" || key == "credentialData") && n.Kind() == yamltree.Mapping:
			found = append(found, holder{fields: fieldsOf(n, "data", "", nil)})
			return false
		case len(findInJSON(n.Text())) > 0:
			found = append(found, holder{fields: []field{{key: key, node: n}}})
		}
		return true
	})
	return found
}

// findInJSON looks into a manifest that a tool has stored as text, as kubectl does in an annotation.
func findInJSON(text string) []holder {
	if !strings.HasPrefix(text, "{") || !strings.Contains(text, `"Secret"`) {
		return nil
	}
	root, err := yamltree.ParseValue(text)
	if err != nil {
		return nil
	}
	return find(root)
}

func secretAt(n *yamltree.Node) holder {
	h := holder{namespace: n.Get("metadata", "namespace").Text(), name: n.Get("metadata", "name").Text()}
	for _, section := range []string{"data", "stringData"} {
		h.fields = fieldsOf(n.Get(section), section, "", h.fields)
	}
	for key, value := range n.Get("metadata", "annotations").Entries() {
		if text := value.Text(); key == lastAppliedAnnotation && text != "" || len(findInJSON(text)) > 0 {
			h.fields = append(h.fields, field{key: key, node: value})
		}
	}
	// The value of a repeated key does not count, but it is still in the text.
	counted := map[*yamltree.Node]bool{}
	for _, f := range h.fields {
		counted[f.node] = true
	}
	n.WalkWritten(func(path []yamltree.PathStep, value *yamltree.Node) bool {
		inData := len(path) > 0 && (path[0].Key == "data" || path[0].Key == "stringData")
		if inData && value.Text() != "" && !counted[value] {
			h.fields = append(h.fields, field{section: path[0].Key, node: value})
		}
		return inData || len(path) == 0
	})
	return h
}

// fieldsOf adds each scalar at or below n, through aliases and merges.
func fieldsOf(n *yamltree.Node, section, key string, fields []field) []field {
	if n.Text() != "" {
		return append(fields, field{section, key, n})
	}
	for inner, value := range n.Entries() {
		fields = fieldsOf(value, section, key+"/"+inner, fields)
	}
	for _, item := range n.Items() {
		fields = fieldsOf(item, section, key, fields)
	}
	return fields
}
