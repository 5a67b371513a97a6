// Package stringfield knows which fields Kubernetes requires to be strings, and which it forbids to be.
package stringfield

import (
	"cmp"
	_ "embed" // for the table
	"strconv"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// table is made from k8s.io/api by this package's test. A line is a type and
// those of its fields that lead to a scalar: "field" is a string, "field=integer" and
// "field=boolean" are those, "field=Type" has some, and "field.*" is a map. A list
// counts as its item. The line of a kind is "group/Kind =Type".
//
//go:embed kubernetes.txt
var table string

const stringType = "string"

// lines has the rest of each line of the table, by its first word.
var lines = sync.OnceValue(func() map[string]string {
	index := make(map[string]string, strings.Count(table, "\n"))
	for line := range strings.Lines(table) {
		name, fields, _ := strings.Cut(strings.TrimSpace(line), " ")
		index[name] = fields
	}
	return index
})

// typeOf returns the type of a field, or "". A kind's own type is that of its field "".
func typeOf(owner, key string) string {
	if value, isMap := strings.CutPrefix(owner, "map:"); isMap {
		return value
	}
	for word := range strings.SplitSeq(lines()[owner], " ") {
		field, fieldType, _ := strings.Cut(word, "=")
		switch name, isMap := strings.CutSuffix(field, ".*"); {
		case word == "" || name != key:
		case isMap:
			return "map:" + cmp.Or(fieldType, stringType)
		default:
			return cmp.Or(fieldType, stringType)
		}
	}
	return ""
}

// Knows reports whether a kind is one of Kubernetes' own, for which no schema is needed.
func Knows(group, kind string) bool { return typeOf(group+"/"+kind, "") != "" }

// Required reports whether a field of a kind must be a string. schema is that
// of the kind's CRD, or nil.
func Required(group, kind string, schema *yamltree.Node, path []yamltree.PathStep) bool {
	if root := typeOf(group+"/"+kind, ""); root != "" {
		return leadsToString(root, path)
	}
	if declared := declaredType(schema, path); declared != "" {
		return declared == "string"
	}
	return requiredByConvention(path)
}

// Forbidden reports whether a field must hold the number or boolean that a text spells, and not the text.
func Forbidden(group, kind string, schema *yamltree.Node, path []yamltree.PathStep, text string) bool {
	declared := declaredType(schema, path)
	if root := typeOf(group+"/"+kind, ""); root != "" {
		declared = typeAt(root, path)
	}
	switch yamltree.Plain(text).Type() {
	case yamltree.IntType:
		// To YAML 010 is 8, which the text does not say.
		return (declared == "integer" || declared == "number") && isDecimal(text)
	case yamltree.FloatType:
		return declared == "number"
	default:
		return declared == "boolean" && (text == "true" || text == "false")
	}
}

func isDecimal(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == text
}

func leadsToString(root string, path []yamltree.PathStep) bool {
	return typeAt(root, path) == stringType
}

func typeAt(current string, path []yamltree.PathStep) string {
	for _, step := range path {
		if step.Index < 0 {
			current = typeOf(current, step.Key)
		}
	}
	return current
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
