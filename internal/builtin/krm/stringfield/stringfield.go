// Package stringfield knows which fields Kubernetes requires to be strings.
package stringfield

import (
	_ "embed" // for the table
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// table is made from k8s.io/api by this package's test. A line is a type and
// those of its fields that lead to a string: "field" is one, "field=Type" has
// some, and "field.*" is a map. A list counts as its item. The line of a kind
// is "group/Kind =Type".
//
//go:embed kubernetes.txt
var table string

const stringType = "string"

// types has the type of each field, by "Type field".
var types = sync.OnceValue(func() map[string]string {
	index := map[string]string{}
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		for _, word := range words[1:] {
			field, fieldType, isTyped := strings.Cut(word, "=")
			if !isTyped {
				fieldType = stringType
			}
			if field, isMap := strings.CutSuffix(field, ".*"); isMap {
				mapType := "map:" + fieldType
				index[words[0]+" "+field], index[mapType+" *"] = mapType, fieldType
				continue
			}
			index[words[0]+" "+field] = fieldType
		}
	}
	return index
})

// Required reports whether a field of a kind must be a string. schema is that
// of the kind's CRD, or nil.
func Required(group, kind string, schema *yamltree.Node, path []yamltree.PathStep) bool {
	if root := types()[group+"/"+kind+" "]; root != "" {
		return leadsToString(root, path)
	}
	if declared := declaredType(schema, path); declared != "" {
		return declared == "string"
	}
	return requiredByConvention(path)
}

func leadsToString(current string, path []yamltree.PathStep) bool {
	for _, step := range path {
		switch {
		case step.Index >= 0:
		case strings.HasPrefix(current, "map:"):
			current = types()[current+" *"]
		default:
			current = types()[current+" "+step.Key]
		}
	}
	return current == stringType
}

func declaredType(schema *yamltree.Node, path []yamltree.PathStep) string {
	for _, step := range path {
		switch property := schema.Get("properties", step.Key); {
		case step.Index >= 0:
			schema = schema.Get("items")
		case property != nil:
			schema = property
		default:
			schema = schema.Get("additionalProperties")
		}
	}
	return schema.Get("type").Text()
}

// embedded has the keys under which custom resources embed Kubernetes' own types.
var embedded = map[string]string{
	"metadata":       "meta/v1.ObjectMeta",
	"containers":     "core/v1.Container",
	"initContainers": "core/v1.Container",
	"matchLabels":    "map:string",
	"nodeSelector":   "map:string",
}

// requiredByConvention serves a kind whose schema is not at hand.
func requiredByConvention(path []yamltree.PathStep) bool {
	for i, step := range path {
		rest := path[i+1:]
		inList := len(rest) > 0 && rest[0].Index >= 0
		switch step.Key {
		case "name", "namespace":
			if len(rest) == 0 {
				return true
			}
		case "selector":
			if i == 1 && len(rest) == 1 && rest[0].Index < 0 {
				return true
			}
		case "args", "command":
			if inList && len(rest) == 1 {
				return true
			}
		case "env":
			if inList && leadsToString("core/v1.EnvVar", rest) {
				return true
			}
		default:
			if root := embedded[step.Key]; root != "" && leadsToString(root, rest) {
				return true
			}
		}
	}
	return false
}
